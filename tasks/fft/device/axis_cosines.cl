/* A cosine or sine transform is a Fourier pass whose values are loaded and stored through these functions.
 * fft/cosine/form.h has the formulas. COSINE is the type, or 0 for other passes, and SINE tells the two
 * apart. */

typedef struct cosine_line {
    __global const real *in;
    __global real *out;
    __global const real2 *before, *after; /* twiddles; for type 1, a scale and the scale at the ends */
    long in_stride, out_stride;
    uint n;
} cosine_line;

INLINE real sample_at(cosine_line line, uint j) {
    const real x = line.in[(SINE && COSINE == 3 ? line.n - 1 - j : j) * line.in_stride];
    return SINE && COSINE % 2 == 0 && j % 2 ? -x : x;
}

INLINE void put_result(cosine_line line, uint k, real y) {
    line.out[(SINE && COSINE % 2 == 0 ? line.n - 1 - k : k) * line.out_stride] =
        SINE && COSINE == 3 && k % 2 ? -y : y;
}

INLINE uint sample_in_mirror_order(uint place, uint n) {
    return 2 * place < n ? 2 * place : 2 * (n - place) - 1;
}

INLINE real scale_of_type_1(cosine_line line, real2 scales, uint j) {
    return !SINE && (j == 0 || j == line.n - 1) ? scales.y : scales.x;
}

/* For types 1 and 2. */
INLINE real load_cosine_real(cosine_line line, uint j) {
    if (COSINE != 1)
        return sample_at(line, sample_in_mirror_order(j, line.n));
    const uint turn = SINE ? line.n + 1 : line.n - 1, folded = j > turn ? 2 * turn - j : j;
    if (!SINE)
        return sample_at(line, folded) * scale_of_type_1(line, line.before[0], folded);
    if (folded == 0 || folded == turn)
        return 0;
    return j > turn ? -sample_at(line, folded - 1) : sample_at(line, folded - 1);
}

/* For types 3 and 4. */
INLINE real2 load_cosine_complex(cosine_line line, uint j) {
    if (COSINE == 3)
        return conjugate(
            times(line.before[j], (real2)(sample_at(line, j), j ? sample_at(line, line.n - j) : 0)));
    if (line.n % 2 == 0)
        return times(line.before[j], (real2)(sample_at(line, 2 * j), sample_at(line, line.n - 1 - 2 * j)));
    const real x = sample_at(line, sample_in_mirror_order(j, line.n));
    return line.before[j] * (2 * j < line.n ? x : -x);
}

/* For type 3. */
INLINE void store_cosine_real(cosine_line line, uint k, real value) {
    put_result(line, sample_in_mirror_order(k, line.n), value);
}

/* For the other types. */
INLINE void store_cosine_complex(cosine_line line, uint k, real2 value) {
    if (COSINE == 1) {
        if (k - SINE < line.n)
            put_result(line, k - SINE, (SINE ? -value.y : value.x) * scale_of_type_1(line, line.after[0], k));
        return;
    }
    const real2 both = times(line.after[k], value);
    const bool is_paired = COSINE == 4 && line.n % 2 == 0;
    put_result(line, is_paired ? 2 * k : k, both.x);
    if (is_paired)
        put_result(line, line.n - 1 - 2 * k, -both.y);
    else if (COSINE == 2 && k > 0 && 2 * k < line.n)
        put_result(line, line.n - k, -both.y);
}
