/* Counts the program's allocations. Include it in one file of a test program. */
#ifndef TESTS_ALLOCATIONS_H
#define TESTS_ALLOCATIONS_H

#include <stdatomic.h>
#include <stdlib.h>

static atomic_size_t allocations;

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define HAS_SANITIZER
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HAS_SANITIZER
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the C library's and sanitizers'
 * hooks */
#ifdef HAS_SANITIZER
__attribute__((visibility("default"))) void __sanitizer_malloc_hook(const volatile void *memory,
                                                                    size_t bytes);
void __sanitizer_malloc_hook(const volatile void *memory, size_t bytes) {
    (void)memory, (void)bytes;
    atomic_fetch_add(&allocations, 1);
}
#else
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_memalign(size_t, size_t);
/* NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration */
#define COUNTED(declaration, call)                                                                           \
    __attribute__((visibility("default"))) declaration {                                                     \
        atomic_fetch_add(&allocations, 1);                                                                   \
        return call;                                                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
COUNTED(void *malloc(size_t size), __libc_malloc(size))
COUNTED(void *calloc(size_t nmemb, size_t size), __libc_calloc(nmemb, size))
COUNTED(void *aligned_alloc(size_t alignment, size_t size), __libc_memalign(alignment, size))
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#endif
