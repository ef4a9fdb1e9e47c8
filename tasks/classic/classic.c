/* The six classic tasks. Each body is written once, for the CPU and for devices. The flags of a buffer
 * tell the scheduler what it need not copy to a device, and which jobs it may fuse. */
#include <ceria/classic.h>
#include <math.h>

/* ---- What the footprints cannot say, and a spawn therefore asks ---- */

static bool is_power_of_two(size_t n) {
    return n > 0 && (n & (n - 1)) == 0 && n <= UINT32_MAX;
}

/* A byte range is one row, with a pitch of the range's width. */
static bool holds(const ceria_span *matrix, size_t rows, size_t columns) {
    const size_t value_bytes = 2 * sizeof(float);
    if (columns > matrix->row_bytes / value_bytes || (rows > 1 && columns > matrix->pitch / value_bytes))
        return false;
    return rows <= matrix->rows ||
           (matrix->rows == 1 && rows - 1 <= (matrix->row_bytes - columns * value_bytes) / matrix->pitch);
}

static ceria_status check_matrix(const ceria_call *call, const ceria_span *matrix, const char *name,
                                 size_t rows, size_t columns) {
    return holds(matrix, rows, columns)
               ? CERIA_OK
               : ceria_set_error(call->error, CERIA_INVALID,
                                 "\"%s\" must be a matrix of %zu rows of %zu values", name, rows, columns);
}

static ceria_status check_bit_reverse(const ceria_call *call) {
    if (!is_power_of_two(call->range[0]))
        return ceria_set_error(call->error, CERIA_INVALID, "%zu is not a power of two", call->range[0]);
    return check_matrix(call, call->in, "src", call->range[1], call->range[0]);
}

static ceria_status check_butterfly(const ceria_call *call) {
    const size_t half = call->range[0], rows = call->range[1];
    const unsigned stage = ((const ceria_butterfly_params *)call->params)->stage;
    if (!is_power_of_two(half))
        return ceria_set_error(call->error, CERIA_INVALID, "%zu is not a power of two", half);
    const unsigned stages = 1 + (unsigned)__builtin_ctzll(half);
    if (stage < 1 || stage > stages)
        return ceria_set_error(call->error, CERIA_INVALID, "the stage must be from 1 to %u, not %u", stages,
                               stage);
    return check_matrix(call, &call->in[0], "src", rows, 2 * half) ||
                   check_matrix(call, &call->in[1], "spin", 1, half)
               ? CERIA_INVALID
               : check_matrix(call, call->out, "dst", rows, 2 * half);
}

static ceria_status check_transpose(const ceria_call *call) {
    return check_matrix(call, call->in, "src", call->range[0], call->range[1]);
}

/* ---- The tasks ---- */

/* clang-format off */

CERIA_HELPERS(complex_math,
    typedef struct { float re, im; } cfloat;

    static inline cfloat make_complex(float re, float im) {
        const cfloat value = {re, im};
        return value;
    }

    static inline cfloat multiply(cfloat a, cfloat b) {
        return make_complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    }
);

CERIA_HELPERS(bit_reversal,
    /* The bits of `index` in reverse order, where `n` is a power of two above it. */
    static inline size_t reverse_bits(size_t index, size_t n) {
        uint32_t bits = (uint32_t)index;
        bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
        bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
        bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
        bits = (bits & 0x00ff00ff) << 8 | (bits >> 8 & 0x00ff00ff);
        return (uint64_t)(bits << 16 | bits >> 16) * n >> 32;
    }
);

CERIA_EXPORT_KERNEL(ceria_spin_fact, "SPIN_FACT",
    (USES(complex_math),
     OUT(cfloat, spin, OVERWRITES, OWN_ELEMENT)), {
    /* Counted from a quarter turn, the angles are half as large, and so are their rounding errors. */
    const float angle = 3.14159265358979F * ((float)x / (float)width - 0.5F);
    spin[x] = x == 0 ? make_complex(1, 0) : make_complex(-sinf(angle), -cosf(angle));
});

CERIA_EXPORT_KERNEL(ceria_bit_reverse, "BIT_REVERSE",
    (USES(complex_math), USES(bit_reversal), CHECK(check_bit_reverse),
     IN(cfloat, src, OWN_ROWS),
     OUT(cfloat, dst, OVERWRITES, OWN_ELEMENT)), {
    dst[y * dst_pitch + x] = src[y * src_pitch + reverse_bits(x, width)];
});

CERIA_EXPORT_KERNEL(ceria_butterfly, "BUTTERFLY",
    (USES(complex_math), CHECK(check_butterfly),
     IN(cfloat, src, OWN_ROWS),
     IN(cfloat, spin),
     OUT(cfloat, dst, OVERWRITES, IN_PLACE, OWN_ROWS),
     PARAM(unsigned, stage), PARAM(int, inverse)), {
    const size_t span = (size_t)1 << (stage - 1), offset = x & (span - 1);
    const size_t first = 2 * x - offset, second = first + span;

    const cfloat w = spin[offset * (width >> (stage - 1))];
    const cfloat v = src[y * src_pitch + first];
    const cfloat t = multiply(make_complex(w.re, inverse ? -w.im : w.im), src[y * src_pitch + second]);

    dst[y * dst_pitch + first] = make_complex(v.re + t.re, v.im + t.im);
    dst[y * dst_pitch + second] = make_complex(v.re - t.re, v.im - t.im);
});

CERIA_EXPORT_KERNEL(ceria_normalization, "NORMALIZATION",
    (USES(complex_math),
     IN(cfloat, src, OWN_ELEMENT),
     OUT(cfloat, dst, OVERWRITES, IN_PLACE, OWN_ELEMENT)), {
    const float scale = 1 / (float)width;
    const cfloat v = src[y * src_pitch + x];
    dst[y * dst_pitch + x] = make_complex(scale * v.re, scale * v.im);
});

CERIA_EXPORT_KERNEL(ceria_transpose, "TRANSPOSE",
    (USES(complex_math), CHECK(check_transpose),
     IN(cfloat, src),
     OUT(cfloat, dst, OVERWRITES, OWN_ELEMENT)), {
    dst[y * dst_pitch + x] = src[x * src_pitch + y];
});

CERIA_EXPORT_KERNEL(ceria_high_pass_filter, "HIGH_PASS_FILTER",
    (USES(complex_math),
     IN(cfloat, src, OWN_ELEMENT),
     OUT(cfloat, dst, OVERWRITES, IN_PLACE, OWN_ELEMENT),
     PARAM(unsigned, radius_squared)), {
    const size_t dx = x < width - x ? x : width - x;
    const size_t dy = y < height - y ? y : height - y;
    dst[y * dst_pitch + x] = dx * dx + dy * dy < radius_squared ? make_complex(0, 0) : src[y * src_pitch + x];
});

/* clang-format on */
