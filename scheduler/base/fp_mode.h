/* A thread's floating-point mode: its rounding direction, its handling of subnormal numbers and the like.
 * Mode 0 is the one in which a program starts. */
#ifndef CERIA_FP_MODE_H
#define CERIA_FP_MODE_H

#include <stdint.h>

enum { CERIA__FP_MODE_BITS = 10 };

#if defined(__x86_64__)

enum { CERIA__DEFAULT_MXCSR = 0x1f80 };

/* Bits 6 to 15 of MXCSR. The bits below them are the sticky exception flags. */
static inline unsigned ceria__get_fp_mode(void) {
    uint32_t control;
    __asm__ volatile("stmxcsr %0" : "=m"(control));
    return (control ^ CERIA__DEFAULT_MXCSR) >> 6 & 0x3ff;
}

/* `long double` and fegetround use the x87 control word, so that gets the same rounding direction. */
static inline void ceria__set_fp_mode(unsigned mode) {
    uint32_t control;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(control), "=m"(x87));
    control = (control & ~(0x3ffU << 6)) | (mode << 6 ^ CERIA__DEFAULT_MXCSR);
    x87 = (uint16_t)((x87 & ~0xc00U) | (control >> 3 & 0xc00));
    __asm__ volatile("ldmxcsr %0; fldcw %1" : : "m"(control), "m"(x87) : "memory");
}

#elif defined(__aarch64__)

/* Bits 0 and 1 of FPCR (FIZ, AH), and bits 19 to 26 (FZ16, RMode, FZ, DN, AHP). */
static inline unsigned ceria__get_fp_mode(void) {
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return (unsigned)((control & 3) | (control >> 17 & 0x3fc));
}

static inline void ceria__set_fp_mode(unsigned mode) {
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    control = (control & ~(uint64_t)(3 | 0x3fc << 17)) | (mode & 3) | (uint64_t)(mode & 0x3fc) << 17;
    __asm__ volatile("msr fpcr, %0" : : "r"(control) : "memory");
}

#else

/* Other processors keep the mode that the workers had when they started. */
static inline unsigned ceria__get_fp_mode(void) {
    return 0;
}

static inline void ceria__set_fp_mode(unsigned mode) {
    (void)mode;
}

#endif
#endif
