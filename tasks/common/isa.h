/* The instruction sets that the vector code is compiled for, and the choice among them at run time. */
#ifndef CERIA_TASKS_ISA_H
#define CERIA_TASKS_ISA_H

#include <ceria/machine.h>

/* X(name, lanes of floats), narrowest first. The build sets ISA_COUNT, and compiles the vector sources for
 * each. */
#if ISA_COUNT == 3
#define INSTRUCTION_SETS(X) X(baseline, 4) X(avx2, 8) X(avx512, 16)
#elif ISA_COUNT == 2
#define INSTRUCTION_SETS(X) X(baseline, 4) X(avx2, 8)
#else
#define INSTRUCTION_SETS(X) X(baseline, 4)
#endif

typedef struct instruction_set {
    size_t index, lanes;
} instruction_set;

/* The widest set that the machine allows, but no wider than `lines` lines need. */
static inline instruction_set choose_instruction_set(size_t lines) {
    size_t index = ceria_get_machine()->isa;
    while (index > 0 && (index >= ISA_COUNT || (size_t)2 << index >= lines))
        index--;
    return (instruction_set){index, (size_t)4 << index};
}

/* How much of the last-level cache a job can count on. A larger one is shared by many cores, and often by
 * other virtual machines: counting on all 32 MiB of a Zen 3 made some transforms and copies twice as slow. */
static inline size_t last_cache_bytes(void) {
    const size_t bytes = ceria_get_machine()->l3_bytes, most = 8 << 20;
    return bytes < most ? bytes : most;
}

#endif
