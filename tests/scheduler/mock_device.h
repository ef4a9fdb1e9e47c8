/* A backend, "mock", with two devices that have their own memory, run CPU bodies on it, and count. */
#ifndef TESTS_SCHEDULER_MOCK_DEVICE_H
#define TESTS_SCHEDULER_MOCK_DEVICE_H

#include <ceria/backend.h>
#include <stdatomic.h>

typedef enum mock_call {
    MOCK_OPEN,
    MOCK_ALLOCATE,
    MOCK_UPLOAD,
    MOCK_DOWNLOAD,
    MOCK_LAUNCH,
    MOCK_FINISH,
    MOCK_CALLS
} mock_call;

/* Set before the device is opened. */
typedef struct mock_traits {
    size_t memory_bytes; /* that it claims */
    size_t real_bytes;   /* after which it has no more, if not 0 */
    bool is_lazy;        /* a command waits for `finish`, as late as a real device could leave it */
    bool shares, pins;
    bool allocates_late; /* memory runs out at its first use, and not in `allocate` */
    bool is_connected;   /* it takes direct copies */

    /* Nanoseconds that `finish` sleeps for, so that speeds do not depend on free cores. */
    double per_launch, per_index, per_byte;
} mock_traits;

typedef struct mock_state {
    mock_traits traits[2];
    ceria_status (*own_body)(const ceria_call *call); /* for tasks named "special" */
    atomic_int calls[MOCK_CALLS];
    atomic_bool fails[MOCK_CALLS];
    atomic_int fails_at[MOCK_CALLS]; /* the one call that fails, counting from 1 */
    atomic_size_t bytes_up, bytes_down, bytes_pinned, indices[2];
    atomic_size_t bytes_direct;
    atomic_int held_from; /* if not 0, launches from this number on do not end; counts as calls[] does */
    atomic_int live_marks, live_buffers;
    atomic_int overlaps; /* copies given while another queue had a launch */
} mock_state;

extern mock_state mock;
extern const ceria_backend mock_backend, *const mock_backends[];

/* The same, with marks, timestamps and direct copies. */
ceria_backend mock_with_marks(void);

/* Fills the accumulators that have CERIA_OVERWRITES with their identities. A body can then run on the views
 * themselves. */
void clear_accumulators(const ceria_task *task, const ceria_span *out);

#endif
