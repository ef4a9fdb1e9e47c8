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

typedef struct mock_state {
    atomic_int calls[MOCK_CALLS];
    atomic_bool fails[MOCK_CALLS];
    atomic_size_t bytes_up, bytes_down;
    atomic_int live_buffers;
} mock_state;

extern mock_state mock;
extern const ceria_backend *const mock_backends[];

#endif
