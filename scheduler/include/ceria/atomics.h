/* Atomic updates that a kernel can use on the CPU and on devices. <ceria/kernel.h> includes this.
 *
 * `place` points into an output that has the flag ATOMIC. Each function returns the value that was there
 * before. An update is never lost, but it orders no other memory: read the results in a later job. Integers
 * wrap around. A sum of floats depends on the order of the additions, so its last bits may differ from run to
 * run. */
#ifndef CERIA_ATOMICS_H
#define CERIA_ATOMICS_H

#include <stdbool.h>
#include <stdint.h>

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-non-const-parameter): types; written by builtins */

/* Stores `result`, which is computed from `old`, unless another thread has changed the value meanwhile. */
#define CERIA_ATOMIC_UPDATE_(name, type, result)                                                             \
    static inline type name(type *place, type value) {                                                       \
        type old, updated;                                                                                   \
        __atomic_load(place, &old, __ATOMIC_RELAXED);                                                        \
        do                                                                                                   \
            updated = (result);                                                                              \
        while (!__atomic_compare_exchange(place, &old, &updated, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
        return old;                                                                                          \
    }

static inline int32_t ceria_atomic_add_i32(int32_t *place, int32_t value) {
    return __atomic_fetch_add(place, value, __ATOMIC_RELAXED);
}

static inline uint32_t ceria_atomic_add_u32(uint32_t *place, uint32_t value) {
    return __atomic_fetch_add(place, value, __ATOMIC_RELAXED);
}

/* Each of these is `type name(type *place, type value)`. */
CERIA_ATOMIC_UPDATE_(ceria_atomic_add_f32, float, old + value)
CERIA_ATOMIC_UPDATE_(ceria_atomic_min_i32, int32_t, value < old ? value : old)
CERIA_ATOMIC_UPDATE_(ceria_atomic_max_i32, int32_t, value > old ? value : old)
CERIA_ATOMIC_UPDATE_(ceria_atomic_min_u32, uint32_t, value < old ? value : old)
CERIA_ATOMIC_UPDATE_(ceria_atomic_max_u32, uint32_t, value > old ? value : old)

/* Stores `value` only if the present value is `expected`. */
static inline uint32_t ceria_atomic_compare_swap_u32(uint32_t *place, uint32_t expected, uint32_t value) {
    __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

/* NOLINTEND(bugprone-macro-parentheses, readability-non-const-parameter) */
#endif
