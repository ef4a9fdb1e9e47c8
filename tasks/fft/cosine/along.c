/* The routes whose vectors lie along one line: the passes before and after a Fourier transform, by the
 * formulas of form.h, and the product with a matrix. */
#include "steps.h"

/* Real values, which may run backwards. */
typedef struct line {
    real *start;
    ptrdiff_t stride;
} line;

INLINE real *sample(line x, size_t j) {
    return x.start + (ptrdiff_t)j * x.stride;
}

INLINE line backwards(line x, size_t count) {
    return (line){sample(x, count - 1), -x.stride};
}

#define LAST_FIRST(i) (LANES - 1 - (i))

static __attribute__((noinline)) reals gather(const real *first, ptrdiff_t stride) {
    reals values = {0};
    for (ptrdiff_t i = 0; i < LANES; i++)
        values[i] = first[i * stride];
    return values;
}

static __attribute__((noinline)) void scatter(reals values, real *first, ptrdiff_t stride) {
    for (ptrdiff_t i = 0; i < LANES; i++)
        first[i * stride] = values[i];
}

/* These two take LANES values from j on. */
INLINE reals get(line x, size_t j) {
    if (x.stride == 1)
        return load_reals(x.start + j);
    if (x.stride != -1)
        return gather(sample(x, j), x.stride);
    const reals values = load_reals(x.start - j - (LANES - 1));
    return SHUFFLE(values, values, LAST_FIRST);
}

INLINE void put(reals values, line x, size_t j) {
    if (x.stride == 1)
        store_reals(values, x.start + j);
    else if (x.stride == -1)
        store_reals(SHUFFLE(values, values, LAST_FIRST), x.start - j - (LANES - 1));
    else
        scatter(values, sample(x, j), x.stride);
}

/* These two take LANES pairs of neighbours, from pair j on. */
INLINE point get_pairs(line x, size_t j) {
    if (x.stride == 1)
        return load_complex(x.start + 2 * j);
    if (x.stride == -1)
        return swapped(load_complex_backwards(sample(x, 2 * (j + LANES) - 1)));
    return (point){gather(sample(x, 2 * j), 2 * x.stride), gather(sample(x, 2 * j + 1), 2 * x.stride)};
}

INLINE void put_pairs(point pairs, line x, size_t j) {
    if (x.stride == 1) {
        store_complex(pairs, x.start + 2 * j);
    } else if (x.stride == -1) {
        store_complex_backwards(swapped(pairs), sample(x, 2 * (j + LANES) - 1));
    } else {
        scatter(pairs.re, sample(x, 2 * j), 2 * x.stride);
        scatter(pairs.im, sample(x, 2 * j + 1), 2 * x.stride);
    }
}

/* One line's part of a pass. `x` is the caller's line, reversed where a sine transform has that. */
typedef struct part {
    line x;
    real *work;
    const real *twiddles;
    size_t n, index, parts;
    bool is_sine;
} part;

/* Goes through this part of `count` indices, a vector at a time. The last vector overlaps the one before. */
#define EACH_VECTOR(j, p, count)                                                                             \
    for (size_t share_ = (p).parts > 1 ? (count) / (p).parts : 0,                                            \
                end_ = (p).index + 1 < (p).parts ? ((p).index + 1) * share_ : (count),                       \
                next_ = (p).index * share_, (j) = next_;                                                     \
         next_ < end_; next_ += LANES, (j) = smaller(next_, end_ - LANES))

INLINE void before_type_1(part p) {
    const size_t inner = p.is_sine ? p.n : p.n - 2, half = inner + 1;
    const line x = {sample(p.x, !p.is_sine), p.x.stride};
    const real sign = p.is_sine ? -1 : 1;
    EACH_VECTOR(j, p, inner) {
        const reals values = get(x, j);
        store_reals(values, p.work + 1 + j);
        put(values * sign, (line){p.work + 2 * half - 1, -1}, j);
    }
    if (p.index == 0) {
        p.work[0] = p.is_sine ? 0 : *p.x.start * p.twiddles[1];
        p.work[half] = p.is_sine ? 0 : *sample(p.x, half) * p.twiddles[1];
    }
}

INLINE void after_type_1(part p) {
    const size_t inner = p.is_sine ? p.n : p.n - 2;
    const line y = {sample(p.x, !p.is_sine), p.x.stride};
    const real scale = p.twiddles[0];
    EACH_VECTOR(k, p, inner) {
        const point bins = load_complex(p.work + 2 + 2 * k);
        put((p.is_sine ? -bins.im : bins.re) * scale, y, k);
    }
    if (p.index == 0 && !p.is_sine) {
        *p.x.start = p.work[0] * p.twiddles[1];
        *sample(p.x, p.n - 1) = p.work[2 * (p.n - 1)] * p.twiddles[1];
    }
}

INLINE void before_type_2(part p) {
    const real sign = p.is_sine ? -1 : 1;
    EACH_VECTOR(j, p, p.n / 2) {
        const point pairs = get_pairs(p.x, j);
        store_reals(pairs.re, p.work + j);
        put(pairs.im * sign, (line){p.work + p.n - 1, -1}, j);
    }
    if (p.index == 0 && p.n % 2)
        p.work[p.n / 2] = *sample(p.x, p.n - 1);
}

INLINE void after_type_2(part p) {
    EACH_VECTOR(k, p, p.n / 2) {
        const point both = product(load_complex(p.work + 2 + 2 * k), load_complex(p.twiddles + 2 + 2 * k));
        put(both.re, p.x, k + 1);
        put(-both.im, backwards(p.x, p.n), k);
    }
    if (p.index == 0)
        *p.x.start = p.work[0] * p.twiddles[0];
}

INLINE void before_type_3(part p) {
    EACH_VECTOR(k, p, p.n / 2) {
        const point both = {get(p.x, k + 1), get(backwards(p.x, p.n), k)};
        store_complex(conjugate(product(both, load_complex(p.twiddles + 2 + 2 * k))), p.work + 2 + 2 * k);
    }
    if (p.index == 0) {
        p.work[0] = *p.x.start * p.twiddles[0];
        p.work[1] = 0;
    }
}

INLINE void after_type_3(part p) {
    const real sign = p.is_sine ? -1 : 1;
    EACH_VECTOR(j, p, p.n / 2)
    put_pairs((point){load_reals(p.work + j), get((line){p.work + p.n - 1, -1}, j) * sign}, p.x, j);
    if (p.index == 0 && p.n % 2)
        *sample(p.x, p.n - 1) = p.work[p.n / 2];
}

INLINE void before_even_type_4(part p) {
    const real sign = p.is_sine ? -1 : 1;
    EACH_VECTOR(j, p, p.n / 2) {
        const point both = {get_pairs(p.x, j).re, get_pairs(backwards(p.x, p.n), j).re * sign};
        store_complex(product(both, load_complex(p.twiddles + 2 * j)), p.work + 2 * j);
    }
}

INLINE void after_even_type_4(part p) {
    EACH_VECTOR(k, p, p.n / 2) {
        const size_t mirror = p.n - 2 * (k + LANES);
        const point low = product(load_complex(p.work + 2 * k), load_complex(p.twiddles + 2 * k)),
                    high = product(load_complex_backwards(p.work + mirror),
                                   load_complex_backwards(p.twiddles + mirror));
        put_pairs((point){low.re, -high.im}, p.x, k);
    }
}

INLINE void before_odd_type_4(part p) {
    const real sign = p.is_sine ? 1 : -1;
    EACH_VECTOR(j, p, p.n / 2) {
        const size_t mirror = 2 * (p.n - j - LANES);
        const point pairs = get_pairs(p.x, j);
        store_complex(swapped(swapped_and_scaled(load_complex(p.twiddles + 2 * j), pairs.re)),
                      p.work + 2 * j);
        store_complex_backwards(
            swapped(swapped_and_scaled(load_complex_backwards(p.twiddles + mirror), pairs.im * sign)),
            p.work + mirror);
    }
    for (size_t at = p.n - 1; p.index == 0 && at <= p.n; at++)
        p.work[at] = *sample(p.x, p.n - 1) * p.twiddles[at];
}

INLINE void after_odd_type_4(part p) {
    EACH_VECTOR(k, p, p.n)
    put(product(load_complex(p.work + 2 * k), load_complex(p.twiddles + 2 * k)).re, p.x, k);
}

/* `pass` is a constant, and is inlined: once for packed lines, and once for all others. */
INLINE void run_part(void (*pass)(part), bool is_after, const cpu_axis *plan, real *in, real *out,
                     size_t index) {
    const cosine_form *const form = &plan->pass.cosine;
    const size_t n = form->samples, stride = is_after ? plan->pass.out_stride : plan->pass.in_stride;
    const bool reverses = form->is_sine && (is_after ? form->type % 2 == 0 : form->type == 3);
    part p = {{is_after ? out : in, 1}, is_after ? in : out, plan->cosines.table, n, index,
              plan->cosines.parts,      form->is_sine};
    if (stride == 1 && !reverses) {
        pass(p);
        return;
    }
    p.x.stride = (ptrdiff_t)stride;
    p.x = reverses ? backwards(p.x, n) : p.x;
    pass(p);
}

typedef void line_function(const cpu_axis *plan, real *in, real *out, size_t index);

#define EACH_TYPE(X) X(type_1) X(type_2) X(type_3) X(even_type_4) X(odd_type_4)
#define DEFINE_PARTS(type)                                                                                   \
    static void run_before_##type(const cpu_axis *plan, real *in, real *out, size_t index) {                 \
        run_part(before_##type, false, plan, in, out, index);                                                \
    }                                                                                                        \
    static void run_after_##type(const cpu_axis *plan, real *in, real *out, size_t index) {                  \
        run_part(after_##type, true, plan, in, out, index);                                                  \
    }
EACH_TYPE(DEFINE_PARTS)
#define PARTS_ENTRY(type) {run_before_##type, run_after_##type},

/* Four sums hide the latency of each. */
INLINE void multiply_by_matrix(const reals *matrix, size_t n, line x, line y) {
    reals results[MAX_MATRIX_LENGTH / LANES];
    for (size_t k = 0; k < n; k += LANES, matrix += n) {
        reals sums[4] = {{0}};
        size_t j = 0;
        for (; j + 4 <= n; j += 4) {
            UNROLL for (size_t i = 0; i < 4; i++) {
                sums[i] += matrix[j + i] * *sample(x, j + i);
            }
        }
        for (; j < n; j++)
            sums[0] += matrix[j] * *sample(x, j);
        results[k / LANES] = sums[0] + sums[1] + (sums[2] + sums[3]);
    }
    for (size_t k = 0; n >= LANES && k < n; k += LANES)
        put(results[k / LANES], y, smaller(k, n - LANES));
    for (size_t k = 0; n < LANES && k < n; k++)
        *sample(y, k) = results[0][k];
}

static void run_by_matrix(const cpu_axis *plan, real *in, real *out, size_t index) {
    const axis_pass *const pass = &plan->pass;
    const line x = {in, (ptrdiff_t)pass->in_stride}, y = {out, (ptrdiff_t)pass->out_stride};
    const bool is_packed = x.stride == 1 && y.stride == 1;
    (void)index;
    if (is_packed && pass->length == 8)
        multiply_by_matrix(plan->cosines.table, 8, (line){in, 1}, (line){out, 1});
    else if (is_packed && pass->length == 16)
        multiply_by_matrix(plan->cosines.table, 16, (line){in, 1}, (line){out, 1});
    else if (is_packed && pass->length == 32)
        multiply_by_matrix(plan->cosines.table, 32, (line){in, 1}, (line){out, 1});
    else
        multiply_by_matrix(plan->cosines.table, pass->length, x, y);
}

INLINE line_function *function_of(const cpu_axis *plan) {
    static line_function *const functions[][2] = {EACH_TYPE(PARTS_ENTRY)};
    const cosine_form *const form = &plan->pass.cosine;
    if (form->part == COSINE_WHOLE)
        return run_by_matrix;
    return functions[form->type - 1 + (form->type == 4 && form->samples % 2)][form->part == COSINE_AFTER];
}

void FOR_ISA(ceria__run_cosine_line)(const void *plan, const char *in, char *out, size_t count,
                                     char *memory) {
    (void)count;
    (void)memory;
    if (((const cpu_axis *)plan)->cosines.route == COSINES_OF_SQUARES)
        run_cosines_of_one_square(plan, (real *)in, (real *)out);
    else
        function_of(plan)(plan, (real *)in, (real *)out, 0);
}

static void run_line_by_line(const cpu_axis *plan, const step_memory *memory, size_t begin, size_t end) {
    const size_t parts = plan->cosines.parts;
    for (size_t unit = begin; unit < end; unit++) {
        const size_t number = parts > 1 ? unit / parts : unit;
        const axis_loop place = place_of_line(plan->pass.loops, 0, number);
        function_of(plan)(plan, (real *)memory->from + place.in, (real *)memory->to + place.out,
                          unit - number * parts);
    }
}

void run_cosine_step(const cpu_axis *plan, step_kind kind, const step_memory *memory, size_t begin,
                     size_t end) {
    static void (*const routes[])(const cpu_axis *, const step_memory *, size_t,
                                  size_t) = {[COSINES_IN_LANES] = run_cosines_in_lanes,
                                             [COSINES_OF_SQUARES] = run_cosines_of_squares,
                                             [COSINES_BY_MATRIX] = run_line_by_line,
                                             [COSINES_ALONG_LINE] = run_line_by_line};
    (void)kind;
    routes[plan->cosines.route](plan, memory, begin, end);
}
