/* The long route's steps before, between and after its transforms. */
#include "interleaved/arithmetic.h"
#include "steps.h"

#include <string.h>

static void multiply_values(const real *from, const real *factors, real *to, size_t begin, size_t end) {
    size_t at = 2 * begin;
    for (; at + LANES <= 2 * end; at += LANES)
        store((char *)(to + at), multiplied(load((const char *)(from + at)), (const char *)(factors + at),
                                            (const char *)(factors + at)));
    for (; at < 2 * end; at += 2) {
        const point value = product(spread(from + at), spread(factors + at));
        to[at] = value.re[0];
        to[at + 1] = value.im[0];
    }
}

/* Copies `count` values of `width` reals. The strides are in reals. */
INLINE void copy_values(const real *from, size_t from_stride, real *to, size_t to_stride, size_t width,
                        size_t count) {
    if (from_stride == width && to_stride == width)
        memcpy(to, from, count * width * sizeof *to);
    else
        for (size_t i = 0; i < count; i++)
            for (size_t part = 0; part < width; part++)
                to[i * to_stride + part] = from[i * from_stride + part];
}

static void clear_values(real *to, size_t width, size_t begin, size_t end) {
    if (begin < end)
        memset(to + begin * width, 0, (end - begin) * width * sizeof *to);
}

static void widen_reals(const real *from, size_t stride, real *to, size_t count) {
    size_t i = 0;
    for (; stride == 1 && i + LANES <= count; i += LANES)
        store_complex((point){.re = *(const unaligned_reals *)(from + i)}, to + 2 * i);
    for (; i < count; i++) {
        to[2 * i] = from[i * stride];
        to[2 * i + 1] = 0;
    }
}

static void take_real_parts(const real *from, real *to, size_t stride, size_t count) {
    size_t i = 0;
    for (; stride == 1 && i + LANES <= count; i += LANES)
        *(unaligned_reals *)(to + i) = load_complex(from + 2 * i).re;
    copy_values(from + 2 * i, 2, to + i * stride, stride, 1, count - i);
}

/* Makes the whole spectrum of a real line of odd length. */
static void pack_mirrored(const axis_pass *pass, const real *from, real *to, size_t begin, size_t end) {
    const size_t length = pass->length, stride = 2 * pass->in_stride,
                 given = smaller(pass->in_count, length / 2 + 1);
    if (begin < given)
        copy_values(from + begin * stride, stride, to + 2 * begin, 2, 2, smaller(end, given) - begin);
    if (begin == 0)
        to[1] = 0;
    size_t k = greatest(begin, length + 1 - given);
    clear_values(to, 2, greatest(begin, given), smaller(end, k));
    for (; stride == 2 && k + LANES <= end; k += LANES)
        store_complex(conjugate(load_complex_backwards(from + 2 * (length + 1 - k - LANES))), to + 2 * k);
    for (; k < end; k++) {
        to[2 * k] = from[(length - k) * stride];
        to[2 * k + 1] = -from[(length - k) * stride + 1];
    }
}

static void pack(const axis_pass *pass, const real *from, real *to, size_t begin, size_t end) {
    const bool is_spectrum = pass->kind == AXIS_REAL_INVERSE;
    end = smaller(end, is_spectrum && is_halved(pass) ? pass->length / 2 + 1 : pass->length);
    if (is_spectrum && !is_halved(pass)) {
        pack_mirrored(pass, from, to, begin, end);
        return;
    }
    const size_t width = in_width(pass), room = is_halved(pass) ? width : 2, stride = pass->in_stride * width;
    const size_t given = smaller(end, pass->in_count);
    clear_values(to, room, greatest(begin, given), end);
    if (begin >= given)
        return;
    if (width == 2)
        copy_values(from + begin * stride, stride, to + 2 * begin, 2, 2, given - begin);
    else if (room == 1)
        copy_values(from + begin * stride, stride, to + begin, 1, 1, given - begin);
    else
        widen_reals(from + begin * stride, stride, to + 2 * begin, given - begin);
}

static void unpack(const axis_pass *pass, const real *from, real *to, size_t begin, size_t end) {
    const size_t width = out_width(pass), room = is_halved(pass) ? width : 2,
                 stride = pass->out_stride * width;
    const size_t count = smaller(end, pass->out_count) - begin;
    from += (pass->out_first + begin) * room;
    if (width == 2)
        copy_values(from, 2, to + begin * stride, stride, 2, count);
    else if (room == 1)
        copy_values(from, 1, to + begin * stride, stride, 1, count);
    else
        take_real_parts(from, to + begin * stride, stride, count);
}

/* Takes LANES bins from `low` up, and as many that end at `high` down. */
INLINE void untangle_vector(const real *low, const real *high, point untangler, real *to_low, real *to_high) {
    const bin_pair bins = untangled((bin_pair){load_complex(low), load_complex_backwards(high)}, untangler);
    store_complex(bins.low, to_low);
    store_complex_backwards(bins.high, to_high);
}

/* Pair i is bins i + 1 and length - 1 - i. */
static void untangle_pairs(const cpu_axis *plan, const real *from, real *to, size_t begin, size_t end) {
    const size_t length = plan->complex_length;
    const bool is_inverse = plan->pass.kind == AXIS_REAL_INVERSE;
    const real sign = is_inverse ? -1 : 1;
    if (begin == 0 && is_inverse) {
        to[1] = from[0] - from[2 * length];
        to[0] = from[0] + from[2 * length];
    } else if (begin == 0) {
        to[2 * length] = 2 * (from[0] - from[1]);
        to[0] = 2 * (from[0] + from[1]);
        to[1] = to[2 * length + 1] = 0;
    }
    end = smaller(end, length / 2);
    for (size_t i = begin; i < end; i += LANES) {
        const point forward = ((const point *)plan->untanglers)[i / LANES],
                    untangler = {forward.re, forward.im * sign};
        const size_t count = smaller(end - i, LANES), low = 2 * (i + 1), high = 2 * (length - i - count);
        if (count == LANES) {
            untangle_vector(from + low, from + high, untangler, to + low, to + high);
            continue;
        }
        real lows[2 * LANES] = {0}, highs[2 * LANES] = {0};
        real *const last = highs + 2 * (LANES - count);
        memcpy(lows, from + low, 2 * count * sizeof *from);
        memcpy(last, from + high, 2 * count * sizeof *from);
        untangle_vector(lows, highs, untangler, lows, highs);
        memcpy(to + low, lows, 2 * count * sizeof *to);
        memcpy(to + high, last, 2 * count * sizeof *to);
    }
}

void run_pointwise_step(const cpu_axis *plan, step_kind kind, const step_memory *memory, size_t begin,
                        size_t end) {
    const size_t length = plan->complex_length, padded = plan->padded_length;
    begin *= VALUES_IN_UNIT;
    end *= VALUES_IN_UNIT;
    if (kind == STEP_PACK)
        pack(&plan->pass, memory->from, memory->to, begin, end);
    else if (kind == STEP_UNPACK)
        unpack(&plan->pass, memory->from, memory->to, begin, end);
    else if (kind == STEP_UNTANGLE)
        untangle_pairs(plan, memory->from, memory->to, begin, end);
    else if (kind == STEP_RESPONSE)
        multiply_values(memory->from, plan->response, memory->to, begin, smaller(end, padded));
    else
        multiply_values(memory->from, plan->chirp, memory->to, begin, smaller(end, length));
    if (kind == STEP_CHIRP)
        clear_values(memory->to, 2, greatest(begin, length), smaller(end, padded));
}
