/* The instruction sets that the vector code is compiled for, and the choice among them at run time. */
#ifndef CERIA_FFT_ISA_H
#define CERIA_FFT_ISA_H

#include <ceria/status.h>
#include <stddef.h>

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

/* The widest set that the processor has and CERIA_ISA allows, but no wider than `lines` lines need. */
ceria_status ceria__choose_instruction_set(size_t lines, instruction_set *set, ceria_error *error);

#endif
