/* The test harness: runs commands on a backend, and the same commands on a model in host memory.
 *
 * Commands use only the middle of the device's memory and of the host's. The rest is guard bytes, so
 * comparing both with the model shows any stray write. A function that fails fills the harness's `error`. */
#ifndef TOOLS_CERIA_HARNESS_H
#define TOOLS_CERIA_HARNESS_H

#include <ceria/backend.h>

enum { HARNESS_BYTES = 60 << 10, HARNESS_GUARD = 256 };

typedef struct harness {
    _Alignas(4096) unsigned char host[HARNESS_BYTES];
    unsigned char host_model[HARNESS_BYTES];
    _Alignas(16) unsigned char model[HARNESS_BYTES]; /* of the device's memory */
    const ceria_backend *backend;
    size_t index;
    ceria_device_info info;
    void *device, *memory;
    uint32_t noise;
    bool is_declined; /* the backend has the entry, but this device cannot do it */
    ceria_error error;
} harness;

/* Stores the message and returns false, so that a check can return the result. */
bool harness_fail(harness *it, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* False unless the status, from that entry of the table, is CERIA_OK. */
bool harness_called(harness *it, const char *entry, ceria_status status);

/* Fills the host's and the device's memory with different random bytes. */
bool harness_scramble(harness *it);
void harness_scramble_host(harness *it);

/* Bytes at `offset` on the device, and at `host_offset` on the host. */
typedef struct harness_tile {
    size_t offset, host_offset, row_bytes, rows, pitch;
} harness_tile;

/* These only queue a command. */
bool harness_copy(harness *it, unsigned queue, harness_tile tile, bool is_upload);
bool harness_launch(harness *it, unsigned queue, ceria_launch launch, ceria_device_view in,
                    ceria_device_view out);

/* Finishes the queue, and compares the host and the device with the model. */
bool harness_verify(harness *it, unsigned queue);
bool harness_compare(harness *it, const char *where, const void *found, const void *expected, size_t bytes);

/* A kernel that shows any index missed or repeated, and any wrong size, pitch or parameter. */
extern const ceria_task *const harness_kernel;

/* checks.c */

typedef struct harness_check {
    const char *name;
    bool (*run)(harness *it);
    bool (*applies)(const harness *it); /* NULL for always */
} harness_check;

/* Ends with a NULL name. Each starts with a scrambled harness. */
extern const harness_check harness_checks[];

#endif
