/* Between a pass's arrays and the points of one complex transform. KIND is the axis_kind, and WHOLE says that
 * no line is padded or cropped. PACKED lines have no gaps, and ALIGNED ones start at whole complex values,
 * which the caller's need not. Both are constants, or compilers would keep only the way that suits every
 * array.
 *
 * A real line of even length is HALVED: its even and odd samples are the two parts of half as many points.
 * One of odd length has zeros for imaginary parts, since pairing it with another would mix their errors.
 * Segments may mix, so two neighbours make one line. */

enum { FORWARD, INVERSE, REAL_FORWARD, REAL_INVERSE, FILTER, SEGMENTS };

#define IS_INVERSE (KIND == INVERSE || KIND == REAL_INVERSE)
#define HAS_FACTORS (KIND == FILTER || KIND == SEGMENTS)
#define NEEDS_MIRRORS (KIND == REAL_FORWARD && HALVED)
#define IN_PARTS (KIND == REAL_FORWARD || KIND == SEGMENTS || COSINE != 0 ? 1 : 2)
#define OUT_PARTS (KIND == REAL_INVERSE || KIND == SEGMENTS || COSINE != 0 ? 1 : 2)
#define IN_STRIDE (PACKED ? 1 : (long)args->in_stride)
#define OUT_STRIDE (PACKED ? 1 : (long)args->out_stride)
#define HAS_WHOLE_PAIRS (HALVED && WHOLE && PACKED && ALIGNED)

#ifdef LINE_KERNEL
#define POINTS LENGTH
#else
#define POINTS ((int)args->points)
#endif

typedef struct axis_line {
    __global const real *in, *factors;
    __global real *out;
    __global const real2 *roots; /* of the real length, when HALVED */
    real scale;
    uint segment; /* the first of the two */
} axis_line;

INLINE ulong offset_of(uint3 index, const ulong *steps) {
    return index.x * steps[0] + index.y * steps[1] + index.z * steps[2];
}

/* `extras` holds the scale, the roots, and then a cosine transform's twiddles. */
INLINE axis_line line_at(uint number, __global const real2 *extras, __global const real *factors,
                         __global const real *in, __global real *out, const axis_args *args) {
    const uint nearest = number % args->counts[0], rest = number / args->counts[0];
    const uint3 index =
        (uint3)(KIND == SEGMENTS ? 0 : nearest, rest % args->counts[1], rest / args->counts[1]);
    const axis_line line = {in + IN_PARTS * offset_of(index, args->in_steps),
                            factors + 2 * offset_of(index, args->factor_steps),
                            out + OUT_PARTS * offset_of(index, args->out_steps),
                            extras + 1,
                            extras[0].x,
                            2 * nearest};
    return line;
}

INLINE cosine_line as_cosines(axis_line line, const axis_args *args) {
    __global const real2 *const before = line.roots + (HALVED ? POINTS : 0);
    const cosine_line cosines = {line.in,   line.out,   before,       before + args->twiddles_before,
                                 IN_STRIDE, OUT_STRIDE, args->samples};
    return cosines;
}

/* ---- Loading ---- */

INLINE real2 complex_at(__global const real *array, long index) {
    return ((__global const real2 *)array)[index];
}

INLINE real2 load_complex(axis_line line, int j, const axis_args *args) {
    if (COSINE)
        return load_cosine_complex(as_cosines(line, args), j);
    if (!WHOLE && j >= args->in_count)
        return 0;
    return ALIGNED ? complex_at(line.in, j * IN_STRIDE) : vload2(j * IN_STRIDE, line.in);
}

INLINE real load_real(axis_line line, int j, const axis_args *args) {
    if (COSINE)
        return load_cosine_real(as_cosines(line, args), j);
    return WHOLE || j < args->in_count ? line.in[j * IN_STRIDE] : 0;
}

/* Bin 0 and the last bin of an even length count as real. */
INLINE real2 load_bin(axis_line line, int k, const axis_args *args) {
    const real2 bin = load_complex(line, k, args);
    return (real2)(bin.x, k == 0 || (HALVED && k == POINTS) ? 0 : bin.y);
}

/* Samples before the signal wrap around to huge indices. */
INLINE real load_sample(axis_line line, uint segment, uint j, const axis_args *args) {
    const ulong at = segment * args->in_steps[0] + j - args->lead;
    return segment < args->segments && j < args->in_count && at < args->in_total ? line.in[at] : 0;
}

/* Points k and `points - k` of a HALVED real inverse. */
INLINE real4 load_halved_pair(axis_line line, int k, const axis_args *args) {
    const real2 bin = load_bin(line, k, args), mirror = conjugate(load_bin(line, POINTS - k, args));
    return merged((real4)(bin + mirror, times(bin - mirror, conjugate(line.roots[k]))));
}

INLINE real2 load_point(axis_line line, int j, const axis_args *args) {
    if (KIND == SEGMENTS)
        return (real2)(load_sample(line, line.segment, j, args),
                       load_sample(line, line.segment + 1, j, args));
    if (KIND == REAL_FORWARD && HAS_WHOLE_PAIRS)
        return complex_at(line.in, j);
    if (KIND == REAL_FORWARD)
        return HALVED ? (real2)(load_real(line, 2 * j, args), load_real(line, 2 * j + 1, args))
                      : (real2)(load_real(line, j, args), 0);
    if (KIND != REAL_INVERSE)
        return load_complex(line, j, args);
    if (HALVED)
        return load_halved_pair(line, j, args).xy;
    const real2 bin = load_bin(line, min(j, (int)args->points - j), args);
    return 2 * j < args->points ? bin : conjugate(bin);
}

/* The factors of real segments are mirrored as their spectra are, which keeps the two apart. */
INLINE real2 factor_of(axis_line line, uint k, const axis_args *args) {
    if (KIND != SEGMENTS)
        return complex_at(line.factors, k * args->factor_stride);
    const real2 factor = complex_at(line.factors, min(k, args->points - k));
    return (real2)(factor.x, k == 0 || 2 * k == args->points ? 0
                             : 2 * k < args->points          ? factor.y
                                                             : -factor.y);
}

/* ---- Storing ---- */

INLINE bool is_stored(uint k, const axis_args *args) {
    return WHOLE || k - args->out_first < args->out_count;
}

INLINE long stored_at(int k, const axis_args *args) {
    return (WHOLE ? k : k - (long)args->out_first) * OUT_STRIDE;
}

INLINE void store_complex(axis_line line, int k, real2 value, const axis_args *args) {
    if (!is_stored(k, args))
        return;
    if (COSINE)
        store_cosine_complex(as_cosines(line, args), k, value);
    else if (ALIGNED)
        ((__global real2 *)line.out)[stored_at(k, args)] = value;
    else
        vstore2(value, stored_at(k, args), line.out);
}

INLINE void store_real(axis_line line, int k, real value, const axis_args *args) {
    if (COSINE)
        store_cosine_real(as_cosines(line, args), k, value);
    else if (is_stored(k, args))
        line.out[stored_at(k, args)] = value;
}

INLINE void store_sample(axis_line line, uint segment, uint k, real value, const axis_args *args) {
    const ulong at = segment * args->out_steps[0] + stored_at(k, args);
    if (segment < args->segments && is_stored(k, args) && at < args->out_total)
        line.out[at] = value;
}

/* Bins k and `points - k` of a HALVED real line, from those points of the complex one. */
INLINE void store_halved_pair(axis_line line, int k, real2 point, real2 mirror, const axis_args *args) {
    const real4 halves = separated(point, mirror) * (line.scale / 2);
    const real2 turned = times(halves.zw, line.roots[k]);
    store_complex(line, k, halves.xy + turned, args);
    if (2 * k < POINTS)
        store_complex(line, POINTS - k, conjugate(halves.xy - turned), args);
}

INLINE void store_point(axis_line line, int k, real2 point, const axis_args *args) {
    const real2 scaled = point * line.scale;
    if (KIND == SEGMENTS) {
        store_sample(line, line.segment, k, scaled.x, args);
        store_sample(line, line.segment + 1, k, scaled.y, args);
    } else if (KIND == REAL_INVERSE && HAS_WHOLE_PAIRS) {
        ((__global real2 *)line.out)[k] = scaled;
    } else if (KIND == REAL_INVERSE) {
        store_real(line, HALVED ? 2 * k : k, scaled.x, args);
        if (HALVED)
            store_real(line, 2 * k + 1, scaled.y, args);
    } else if (KIND != REAL_FORWARD) {
        store_complex(line, k, scaled, args);
    } else if (2 * k < args->points) {
        store_complex(line, k, (real2)(scaled.x, k == 0 ? 0 : scaled.y), args);
    }
}
