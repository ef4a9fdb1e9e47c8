#include "axis_steps.h"

#include <math.h>

/* Whether neighbouring lines are nearer in memory than neighbouring points. */
static bool has_columns(const axis_pass *pass) {
    const axis_loop *const nearest = &pass->loops[0];
    return nearest->count > 1 && (nearest->in < pass->in_stride || nearest->out < pass->out_stride);
}

/* A group of columns fills whole runs, or only sectors if there would be too few groups for the compute
 * units. */
static size_t columns_in_group(const axis_pass *pass, const ceria_device_info *device) {
    const size_t bytes = 2 * real_bytes(pass->precision),
                 lines = pass->loops[0].count * pass->loops[1].count * pass->loops[2].count;
    size_t columns = RUN_BYTES / bytes;
    while (columns * bytes > SECTOR_BYTES && 2 * lines <= columns * device->compute_units)
        columns /= 2;
    return columns;
}

/* A row that takes turns has no registers to spare for more than a plain transform. */
device_constraints ceria__axis_constraints(const axis_pass *pass, const ceria_device_info *device) {
    const bool across = has_columns(pass),
               is_plain = (pass->kind == AXIS_FORWARD || pass->kind == AXIS_INVERSE) && !pass->cosine.type;
    return (device_constraints){(uint16_t)real_bytes(pass->precision),
                                (uint16_t)(across ? columns_in_group(pass, device) : 1), across,
                                .may_take_turns = across ? !is_halved(pass) : is_plain};
}

/* The lines that one group would take in such a pass, or 0 if it could not hold any. */
static size_t lines_in_group(const axis_pass *pass, const ceria_device_info *device) {
    device_line line;
    return ceria__device_plan_line(pass->length >> is_halved(pass), ceria__axis_constraints(pass, device),
                                   device, &line)
               ? line.lines
               : 0;
}

static size_t fewest_lines(const axis_steps *steps, const ceria_device_info *device) {
    size_t fewest = SIZE_MAX;
    for (const axis_pass *step = steps->passes; step < steps->passes + steps->count; step++)
        fewest = smaller(fewest, step->length > 1 ? lines_in_group(step, device) : 0);
    return fewest;
}

/* The greatest factor of `length` up to its square root, or its cube root for a `degree` of 3. */
static size_t factor_up_to_root(size_t length, size_t degree) {
    size_t factor = (size_t)(pow((double)length, 1 / (double)degree) + 1e-6);
    while (length % factor)
        factor--;
    return factor;
}

static axis_pass step_of(const axis_pass *pass, size_t length, size_t in_stride, size_t out_stride) {
    return (axis_pass){.kind = pass->kind,
                       .precision = pass->precision,
                       .length = length,
                       .scale = 1,
                       .in_count = length,
                       .out_count = length,
                       .in_stride = in_stride,
                       .out_stride = out_stride,
                       .loops = {{.count = 1}, {.count = 1}, {.count = 1}}};
}

/* Point n1 * second + n2 gives to bin k1 + first * k2. One step goes from n1 to k1, and the other from n2 to
 * k2. */
static axis_steps cut_columns(const axis_pass *pass) {
    const axis_loop across = pass->loops[0], outer = pass->loops[1];
    const size_t first = factor_up_to_root(pass->length, 2), second = pass->length / first;
    const size_t row = across.count, plane = row * pass->length;
    axis_pass early = step_of(pass, first, second * pass->in_stride, second * row);
    early.factor_stride = second;
    early.loops[0] = (axis_loop){row, across.in, 1, 0};
    early.loops[1] = (axis_loop){second, pass->in_stride, row, 1};
    early.loops[2] = (axis_loop){outer.count, outer.in, plane, 0};
    axis_pass late = step_of(pass, second, row, first * pass->out_stride);
    late.scale = pass->scale;
    late.loops[0] = (axis_loop){row, 1, across.out, 0};
    late.loops[1] = (axis_loop){first, second * row, pass->out_stride, 0};
    late.loops[2] = (axis_loop){outer.count, plane, outer.out, 0};
    return (axis_steps){2, {early, late}};
}

/* The same, where a group takes neighbouring n2 and at last neighbouring k1 of one line. With three steps,
 * n2 is cut in the same way again. */
static axis_steps cut_rows(const axis_pass *pass, size_t count) {
    const axis_loop batch = pass->loops[0];
    const size_t length = pass->length, first = factor_up_to_root(length, count), rest = length / first;
    const size_t middle = count > 2 ? factor_up_to_root(rest, 2) : 1, last = rest / middle;
    axis_pass early = step_of(pass, first, rest * pass->in_stride, rest);
    early.factor_stride = rest;
    early.loops[0] = (axis_loop){rest, pass->in_stride, 1, 1};
    early.loops[1] = (axis_loop){batch.count, batch.in, length, 0};
    axis_pass between = step_of(pass, middle, last, last);
    between.factor_stride = last;
    between.loops[0] = (axis_loop){last, 1, 1, 1};
    between.loops[1] = (axis_loop){first * batch.count, rest, rest, 0};
    axis_pass late = step_of(pass, last, 1, first * middle * pass->out_stride);
    late.scale = pass->scale;
    late.loops[0] = (axis_loop){first, rest, pass->out_stride, 0};
    late.loops[1] = (axis_loop){middle, last, first * pass->out_stride, 0};
    late.loops[2] = (axis_loop){batch.count, length, batch.out, 0};
    return count > 2 ? (axis_steps){3, {early, between, late}} : (axis_steps){2, {early, late}};
}

/* The transform inside a real pass whose samples can be taken as complex values. */
static bool find_complex_pass(const axis_pass *real, axis_pass *pass) {
    const bool is_forward = real->kind == AXIS_REAL_FORWARD;
    const size_t length = real->length / 2;
    *pass = step_of(real, length, 1, 1);
    pass->kind = is_forward ? AXIS_FORWARD : AXIS_INVERSE;
    pass->loops[0] = is_forward ? (axis_loop){real->loops[0].count, real->loops[0].in / 2, length, 0}
                                : (axis_loop){real->loops[0].count, length, real->loops[0].out / 2, 0};
    pass->scale = is_forward ? 1 : real->scale;
    return (is_forward ? real->in_stride : real->out_stride) == 1 && has_aligned_lines(real);
}

static axis_steps best_row_steps(const axis_pass *pass, const ceria_device_info *device) {
    const axis_steps two = cut_rows(pass, 2), three = cut_rows(pass, 3);
    const size_t lines = fewest_lines(&two, device);
    const bool fills_sectors = lines * 2 * real_bytes(pass->precision) >= SECTOR_BYTES;
    return fills_sectors || lines >= fewest_lines(&three, device) ? two : three;
}

axis_steps ceria__cut_into_steps(const axis_pass *pass, const ceria_device_info *device) {
    const bool is_complex = pass->kind == AXIS_FORWARD || pass->kind == AXIS_INVERSE;
    axis_steps steps = {0};
    if (!(is_complex || is_halved(pass)) || !is_whole(pass) || pass->loops[2].count > 1)
        return steps;
    const size_t lines = lines_in_group(pass, device);
    axis_pass inner = *pass;
    if (has_columns(pass)) {
        if (is_complex && lines <= 1)
            steps = cut_columns(pass);
    } else if (lines == 0 && pass->loops[1].count == 1 && (is_complex || find_complex_pass(pass, &inner))) {
        steps = best_row_steps(&inner, device);
    }
    return fewest_lines(&steps, device) > 1 ? steps : (axis_steps){0};
}
