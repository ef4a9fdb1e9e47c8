#include "machine.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEVELS = 3, MIN_CACHE_KIB = 8, MAX_CACHE_KIB = 1 << 22 };

static ceria_machine machine = {CERIA_ISA_BASELINE, 32 << 10, 512 << 10, 8 << 20, 8, 8};
static size_t *const cache_bytes[LEVELS] = {&machine.l1_bytes, &machine.l2_bytes, &machine.l3_bytes};
static ceria_error wrong_variable;
static atomic_bool is_read;

static ceria_isa widest_isa(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                       __builtin_cpu_supports("avx512bw")
                   ? CERIA_ISA_AVX512
                   : CERIA_ISA_AVX2;
#endif
    return CERIA_ISA_BASELINE;
}

static ceria_status limit_isa(const char *name, ceria_error *error) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    ceria_isa limit = CERIA_ISA_AVX512;
    while (name && *name && strcmp(name, names[limit]) != 0)
        if (limit-- == CERIA_ISA_BASELINE)
            return ceria_set_error(error, CERIA_INVALID,
                                   "CERIA_ISA is \"%s\", but must be baseline, avx2 or avx512", name);
    machine.isa = limit < widest_isa() ? limit : widest_isa();
    return CERIA_OK;
}

/* Returns the file's first line, or "" if there is none. */
static const char *read_property(unsigned cache, const char *name, char line[static 32]) {
    char path[96];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%u/%s", cache, name);
    FILE *const file = fopen(path, "re");
    if (!file || !fgets(line, 32, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    return line;
}

/* Linux gives the cache that one core reaches, whereas sysconf adds up all those of an AMD package. It is
 * always the first core's, so that plans do not depend on where a thread happens to run. */
static void read_caches(void) {
    char line[32];
    size_t level;
    for (unsigned cache = 0; (level = strtoul(read_property(cache, "level", line), NULL, 10)); cache++) {
        if (level > LEVELS || read_property(cache, "type", line)[0] == 'I') /* "Instruction" */
            continue;
        const size_t kib = strtoul(read_property(cache, "size", line), NULL, 10);
        if (kib >= MIN_CACHE_KIB && kib <= MAX_CACHE_KIB)
            *cache_bytes[level - 1] = kib << 10;
        const size_t ways = strtoul(read_property(cache, "ways_of_associativity", line), NULL, 10);
        if (ways && level < LEVELS)
            *(level == 1 ? &machine.l1_ways : &machine.l2_ways) = ways;
    }
}

static void parse_caches(const char *text) {
    const char *next = text;
    for (size_t level = 0; level < LEVELS; level++) {
        char *end;
        const size_t kib = strtoul(next, &end, 10);
        if (kib < MIN_CACHE_KIB || kib > MAX_CACHE_KIB || *end != (level + 1 < LEVELS ? ',' : '\0')) {
            ceria_set_error(&wrong_variable, CERIA_INVALID,
                            "CERIA_CPU_CACHES is \"%s\", but must be three sizes in KiB from %d to %d, such "
                            "as 32,512,8192",
                            text, MIN_CACHE_KIB, MAX_CACHE_KIB);
            return;
        }
        *cache_bytes[level] = kib << 10;
        next = end + 1;
    }
}

static void read_machine(void) {
    const char *const caches = getenv("CERIA_CPU_CACHES");
    limit_isa(getenv("CERIA_ISA"), &wrong_variable);
    if (caches && *caches)
        parse_caches(caches);
    else
        read_caches();
    atomic_store(&is_read, true);
}

const ceria_machine *ceria_get_machine(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!atomic_load_explicit(&is_read, memory_order_acquire)) /* cheaper than the call */
        pthread_once(&once, read_machine);
    return &machine;
}

ceria_status ceria_limit_isa(const char *name, ceria_error *error) {
    ceria_get_machine();
    return limit_isa(name, error);
}

void ceria_set_caches(const ceria_machine *caches) {
    const ceria_isa isa = ceria_get_machine()->isa;
    machine = *caches;
    machine.isa = isa;
}

ceria_status ceria__check_machine(ceria_error *error) {
    ceria_get_machine();
    if (wrong_variable.status && error)
        *error = wrong_variable;
    return wrong_variable.status;
}
