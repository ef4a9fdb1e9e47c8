#include "isa.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t lanes;
} sets[] = {{"baseline", 4}, {"avx2", 8}, {"avx512", 16}};

static size_t widest_supported(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                       __builtin_cpu_supports("avx512bw")
                   ? 2
                   : 1;
#endif
    return 0;
}

ceria_status ceria__choose_instruction_set(size_t lines, instruction_set *set, ceria_error *error) {
    const char *const limit = getenv("CERIA_ISA");
    size_t index = sizeof sets / sizeof *sets - 1;
    while (limit && *limit && strcmp(limit, sets[index].name) != 0) {
        if (index-- == 0)
            return ceria_set_error(error, CERIA_INVALID,
                                   "CERIA_ISA is \"%s\", but must be baseline, avx2 or avx512", limit);
    }
    while (index > 0 && (index >= ISA_COUNT || index > widest_supported() || sets[index - 1].lanes >= lines))
        index--;
    *set = (instruction_set){index, sets[index].lanes};
    return CERIA_OK;
}
