/* The clock, and a lock for sections of a few instructions. */
#ifndef CERIA_SPIN_H
#define CERIA_SPIN_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define CERIA__LINE 64 /* bytes in a cache line */
#define CERIA__NEVER UINT64_MAX
#define CERIA__INLINE inline __attribute__((always_inline))
#define CERIA__RARELY(condition) __builtin_expect(!!(condition), 0)

/* Nanoseconds. */
static inline uint64_t ceria__now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

static inline void ceria__pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* GCC would fetch the line for reading, unless it knows the processor. All x86-64 ones accept this. */
static inline void ceria__prefetch_to_write(const void *place) {
#if defined(__x86_64__)
    __asm__("prefetchw (%0)" : : "r"(place));
#else
    __builtin_prefetch(place, 1);
#endif
}

/* One iteration of a spin loop. It yields after a while, since the awaited thread may need this core. */
static inline void ceria__back_off(unsigned turn) {
    if (turn < 256)
        ceria__pause();
    else
        sched_yield();
}

/* Limits the length of a spin loop. The time runs from the first reading of the clock, which a short loop
 * never reaches. */
typedef struct ceria__spin_timer {
    uint64_t nanoseconds;
    unsigned turns_per_clock;
    unsigned turn;
    uint64_t end;
} ceria__spin_timer;

/* One iteration of such a loop. Returns false when the time is up. */
static CERIA__INLINE bool ceria__spin(ceria__spin_timer *wait) {
    ceria__pause();
    if (++wait->turn % wait->turns_per_clock)
        return true;
    const uint64_t now = ceria__now();
    wait->end = wait->end ? wait->end : now + wait->nanoseconds;
    return now < wait->end;
}

typedef struct ceria__lock {
    atomic_bool is_held;
} ceria__lock;

static inline bool ceria__try_lock(ceria__lock *lock) {
    return !atomic_exchange(&lock->is_held, true);
}

static inline void ceria__take_lock(ceria__lock *lock) {
    for (unsigned turn = 0; CERIA__RARELY(!ceria__try_lock(lock));)
        while (atomic_load_explicit(&lock->is_held, memory_order_relaxed))
            ceria__back_off(turn++);
}

static inline void ceria__unlock(ceria__lock *lock) {
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
}

/* For atomics that are written under a lock or by one thread, and read elsewhere only as hints. */
#define ceria__load_relaxed(place) atomic_load_explicit(place, memory_order_relaxed)
#define ceria__store_relaxed(place, value) atomic_store_explicit(place, value, memory_order_relaxed)

#endif
