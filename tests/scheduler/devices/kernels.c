#include "kernels.h"

#include "support/random.h"

#include <stdlib.h>

typedef struct salt_params {
    uint32_t salt;
} stencil_params, mix_params, lookup_params, scatter_params;

CERIA_EXPORT_KERNEL(stencil, "stencil",
                    (IN(uint32_t, src, HALO(1)), OUT(uint32_t, dst, OWN_ELEMENT, OVERWRITES),
                     PARAM(uint32_t, salt)),
                    {
                        const size_t above = y > 0 ? y - 1 : y, below = y + 1 < height ? y + 1 : y;
                        dst[y * dst_pitch + x] = src[above * src_pitch + x] + 3 * src[below * src_pitch + x] +
                                                 5 * src[y * src_pitch + width - 1 - x] + salt;
                    });

CERIA_EXPORT_KERNEL(mix, "mix",
                    (IN(uint32_t, src, OWN_ELEMENT), OUT(uint32_t, dst, OWN_ELEMENT, IN_PLACE),
                     PARAM(uint32_t, salt)),
                    {
                        dst[y * dst_pitch + x] += salt + (uint32_t)(x + 3 * y);
                        dst[y * dst_pitch + x] += 2 * src[y * src_pitch + x];
                    });

CERIA_EXPORT_KERNEL(lookup, "lookup",
                    (IN(uint32_t, src), OUT(uint32_t, dst, OWN_ROWS), PARAM(uint32_t, salt)),
                    { dst[y * dst_pitch + width - 1 - x] ^= src[(height - 1 - y) * src_pitch + x] + salt; });

CERIA_EXPORT_KERNEL(scatter, "scatter", (IN(uint32_t, src), OUT(uint32_t, dst), PARAM(uint32_t, salt)),
                    { dst[(height - 1 - y) * dst_pitch + x] -= src[y * src_pitch + x] ^ salt; });

const uint32_t SALT = 12345;

ceria_handle spawn_kernel(ceria_scheduler *scheduler, const ceria_task *task, ceria_view in, ceria_view out,
                          size_t width, size_t height, const char *device) {
    return ceria_spawn(scheduler, &(ceria_job){.task = task,
                                               .in = {in},
                                               .out = {out},
                                               .params = &SALT,
                                               .range = {width, height},
                                               .device = device});
}

void run_kernel(const ceria_task *task, const uint32_t *in, uint32_t *out, size_t width, size_t height) {
    const size_t pitch = width * sizeof *in;
    task->run(&(ceria_call){.end = {width, height, 1},
                            .range = (size_t[]){width, height, 1},
                            .in = &(ceria_span){(void *)in, pitch, height, pitch},
                            .out = &(ceria_span){out, pitch, height, pitch},
                            .params = &SALT});
}

uint32_t *random_words(size_t count, uint64_t seed) {
    enum { ALIGNMENT = 4096 }; /* so that OpenCL may share them */
    uint32_t *const words = aligned_alloc(ALIGNMENT, (count * sizeof *words / ALIGNMENT + 1) * ALIGNMENT);
    ck_assert_ptr_nonnull(words);
    for (size_t i = 0; i < count; i++)
        words[i] = (uint32_t)random_bits(&seed);
    return words;
}

void assert_words_equal(const uint32_t *found, const uint32_t *expected, size_t count) {
    ck_assert_ptr_nonnull(found);
    if (memcmp(found, expected, count * sizeof *found) == 0)
        return;
    size_t equal = 0;
    while (found[equal] == expected[equal])
        equal++;
    ck_abort_msg("word %zu is %u, not %u", equal, found[equal], expected[equal]);
}

ceria_scheduler *open_on_mock(mock_traits traits) {
    mock.traits[0] = traits;
    return open_with((ceria_options){.workers = 2, .device = "mock", .backends = mock_backends});
}
