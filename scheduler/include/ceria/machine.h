/* What the processor offers to vector code: its instruction set and its caches.
 *
 * Ceria finds this out once, the first time that it is needed, and every plan uses the same description. */
#ifndef CERIA_MACHINE_H
#define CERIA_MACHINE_H

#include <ceria/status.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ceria_isa {
    CERIA_ISA_BASELINE, /* 16-byte vectors: SSE2 or NEON */
    CERIA_ISA_AVX2,     /* with FMA */
    CERIA_ISA_AVX512    /* F, DQ and BW */
} ceria_isa;

typedef struct ceria_machine {
    /* The widest set that the processor has. The environment variable CERIA_ISA can lower it. */
    ceria_isa isa;

    /* The data caches that one core can use. CERIA_CPU_CACHES, such as "32,512,8192", gives the three sizes
     * in KiB instead. Where the system does not tell them, they are those of that example. */
    size_t l1_bytes, l2_bytes, l3_bytes;
    size_t l1_ways, l2_ways; /* how many lines share a set */
} ceria_machine;

/* Returns the description, which belongs to Ceria and is never NULL. Any thread may call this. A variable
 * with a wrong value is ignored here, and makes ceria_open fail. */
CERIA_API const ceria_machine *ceria_get_machine(void);

/* Replaces the limit that CERIA_ISA set, so that a test can try each instruction set in one process. `name`
 * is "baseline", "avx2", "avx512", or NULL for no limit. Existing plans may keep their set. Do not call this
 * while jobs run or another thread uses Ceria. Fails with CERIA_INVALID for any other name. */
CERIA_API ceria_status ceria_limit_isa(const char *name, ceria_error *error);

/* Replaces the sizes and ways of the caches with those in `caches`, under the same conditions. ceria_mpi_open
 * makes both calls where the ranks' processors differ, because all ranks must make the same plans. */
CERIA_API void ceria_set_caches(const ceria_machine *caches);

#ifdef __cplusplus
}
#endif
#endif
