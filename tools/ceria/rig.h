/* Drives a backend's table, and does the same to a model on the host.
 *
 * Commands use only the middle of the device's memory and of the host's, so all the rest is guard bytes: a
 * comparison of both with the model shows any stray write. A function that fails fills the rig's error. */
#ifndef EXAMPLES_CERIA_RIG_H
#define EXAMPLES_CERIA_RIG_H

#include <ceria/backend.h>

enum { RIG_BYTES = 60 << 10, RIG_GUARD = 256 };

typedef struct rig {
    _Alignas(4096) unsigned char host[RIG_BYTES];
    unsigned char host_model[RIG_BYTES];
    _Alignas(16) unsigned char model[RIG_BYTES]; /* of the device's memory */
    const ceria_backend *backend;
    size_t index;
    ceria_device_info info;
    void *device, *memory;
    uint32_t noise;
    ceria_error error;
} rig;

/* Returns false, for a check to pass on. */
bool rig_fail(rig *it, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* False unless the status, from that entry of the table, is CERIA_OK. */
bool rig_called(rig *it, const char *entry, ceria_status status);

/* Gives the host new contents, and the device others. */
bool rig_scramble(rig *it);
void rig_scramble_host(rig *it);

/* Bytes at `offset` on the device, and at `host_offset` on the host. */
typedef struct rig_tile {
    size_t offset, host_offset, row_bytes, rows, pitch;
} rig_tile;

/* These only queue a command. */
bool rig_copy(rig *it, unsigned queue, rig_tile tile, bool is_upload);
bool rig_launch(rig *it, unsigned queue, ceria_launch launch, ceria_device_view in, ceria_device_view out);

/* Finishes the queue, and compares the host and the device with the model. */
bool rig_verify(rig *it, unsigned queue);
bool rig_compare(rig *it, const char *where, const void *found, const void *expected, size_t bytes);

/* A kernel that shows any index missed or repeated, and any wrong size, pitch or parameter. */
extern const ceria_task *const rig_kernel;

/* checks.c */

typedef struct rig_check {
    const char *name;
    bool (*run)(rig *it);
    bool (*applies)(const rig *it); /* NULL for always */
} rig_check;

/* Ends with a NULL name. Each starts with a scrambled rig. */
extern const rig_check rig_checks[];

#endif
