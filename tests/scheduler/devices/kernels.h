/* What the device tests share. All is on uint32_t. */
#ifndef TESTS_DEVICES_KERNELS_H
#define TESTS_DEVICES_KERNELS_H

#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"

/* Kernels with an input, an output, and one uint32_t, the salt, as their params. */
extern const ceria_task stencil; /* a halo of one row; overwrites */
extern const ceria_task mix;     /* own elements; may work in place; reads its output */
extern const ceria_task lookup;  /* reads anywhere in its input; own rows of its output */
extern const ceria_task scatter; /* no footprints */

extern const uint32_t SALT; /* that the two calls below give */

ceria_handle spawn_kernel(ceria_scheduler *scheduler, const ceria_task *task, ceria_view in, ceria_view out,
                          size_t width, size_t height, const char *device);

/* What spawn_kernel should leave in `out`, for plain views. */
void run_kernel(const ceria_task *task, const uint32_t *in, uint32_t *out, size_t width, size_t height);

/* For the caller to free. */
uint32_t *random_words(size_t count, uint64_t seed);

void assert_words_equal(const uint32_t *found, const uint32_t *expected, size_t count);

/* A scheduler with two workers and the mock backend, whose first device has these traits and is the default.
 */
ceria_scheduler *open_on_mock(mock_traits traits);

#define CELL_FOLDER BUILD_DIR "/tests/scheduler/devices/plugins.d"

#endif
