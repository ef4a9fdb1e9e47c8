/* Comes before every task's source: the calling convention, and the names that C code expects. */

/* A buffer among a kernel's arguments, and a pointer to row `y` of its view. */
#define CERIA_BUFFER(name) __global uchar *name##_memory, ulong name##_offset, ulong name##_pitch_bytes
#define CERIA_ROW(type, name, y) ((__global type *)(name##_memory + name##_offset + (y)*name##_pitch_bytes))

/* The same for an argument with CERIA_VOLUME. */
#define CERIA_VOLUME_BUFFER(name) CERIA_BUFFER(name), ulong name##_plane_pitch_bytes
#define CERIA_VOLUME_ROW(type, name, y, z)                                                                   \
    ((__global type *)(CERIA_ROW(uchar, name, y) + (z)*name##_plane_pitch_bytes))

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifndef NULL
#define NULL 0
#endif

/* <stdint.h>. These are macros because some compilers have the typedefs already. */
#define int8_t char
#define uint8_t uchar
#define int16_t short
#define uint16_t ushort
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong
#ifndef INT8_MAX
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ((size_t)-1)
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL
#endif

/* <math.h>. OpenCL overloads its functions, so the casts do what C's prototypes would. */
#define acosf(a) acos((float)(a))
#define acoshf(a) acosh((float)(a))
#define asinf(a) asin((float)(a))
#define asinhf(a) asinh((float)(a))
#define atanf(a) atan((float)(a))
#define atanhf(a) atanh((float)(a))
#define cbrtf(a) cbrt((float)(a))
#define ceilf(a) ceil((float)(a))
#define cosf(a) cos((float)(a))
#define coshf(a) cosh((float)(a))
#define erff(a) erf((float)(a))
#define erfcf(a) erfc((float)(a))
#define expf(a) exp((float)(a))
#define exp2f(a) exp2((float)(a))
#define expm1f(a) expm1((float)(a))
#define fabsf(a) fabs((float)(a))
#define floorf(a) floor((float)(a))
#define ilogbf(a) ilogb((float)(a))
#define lgammaf(a) lgamma((float)(a))
#define logf(a) log((float)(a))
#define log10f(a) log10((float)(a))
#define log1pf(a) log1p((float)(a))
#define log2f(a) log2((float)(a))
#define logbf(a) logb((float)(a))
#define rintf(a) rint((float)(a))
#define roundf(a) round((float)(a))
#define sinf(a) sin((float)(a))
#define sinhf(a) sinh((float)(a))
#define sqrtf(a) sqrt((float)(a))
#define tanf(a) tan((float)(a))
#define tanhf(a) tanh((float)(a))
#define tgammaf(a) tgamma((float)(a))
#define truncf(a) trunc((float)(a))
#define atan2f(a, b) atan2((float)(a), (float)(b))
#define copysignf(a, b) copysign((float)(a), (float)(b))
#define fdimf(a, b) fdim((float)(a), (float)(b))
#define fmaxf(a, b) fmax((float)(a), (float)(b))
#define fminf(a, b) fmin((float)(a), (float)(b))
#define fmodf(a, b) fmod((float)(a), (float)(b))
#define hypotf(a, b) hypot((float)(a), (float)(b))
#define nextafterf(a, b) nextafter((float)(a), (float)(b))
#define powf(a, b) pow((float)(a), (float)(b))
#define remainderf(a, b) remainder((float)(a), (float)(b))
#define fmaf(a, b, c) fma((float)(a), (float)(b), (float)(c))
#define frexpf(a, exponent) frexp((float)(a), exponent)
#define ldexpf(a, exponent) ldexp((float)(a), (int)(exponent))
#define lrintf(a) ((long)rintf(a))
#define lroundf(a) ((long)roundf(a))
#define modff(a, whole) modf((float)(a), whole)
#define nearbyintf(a) rintf(a)

#ifdef CERIA_SHARED_BODY
#define CERIA_CONSTANT_() __constant

/* <ceria/atomics.h> */
#define ceria_atomic_add_i32(place, value) atomic_add(place, (int)(value))
#define ceria_atomic_add_u32(place, value) atomic_add(place, (uint)(value))
#define ceria_atomic_min_i32(place, value) atomic_min(place, (int)(value))
#define ceria_atomic_max_i32(place, value) atomic_max(place, (int)(value))
#define ceria_atomic_min_u32(place, value) atomic_min(place, (uint)(value))
#define ceria_atomic_max_u32(place, value) atomic_max(place, (uint)(value))
#define ceria_atomic_compare_swap_u32(place, expected, value)                                                \
    atomic_cmpxchg(place, (uint)(expected), (uint)(value))
static inline float ceria_atomic_add_f32(__global float *place, float value) {
    volatile __global uint *const bits = (volatile __global uint *)place;
    uint old = *bits, expected;
    do {
        expected = old;
        old = atomic_cmpxchg(bits, expected, as_uint(as_float(expected) + value));
    } while (old != expected);
    return as_float(old);
}

/* Text that also runs on the CPU keeps C's meaning: a*b + c rounds twice, and abs() is signed. */
#pragma OPENCL FP_CONTRACT OFF
static inline int ceria_abs(int value) {
    return value < 0 ? -value : value;
}
#undef abs
#define abs(value) ceria_abs(value)
#endif
