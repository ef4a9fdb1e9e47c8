#include "volume_program.h"

#include "support/random.h"

#define AT(name, x, y, z) name[(z)*name##_plane_pitch + (y)*name##_pitch + (x)]
#define BEFORE(i, n) ((i) >= (n) ? (i) - (n) : (i))
#define AFTER(i, n, count) ((i) + (n) < (count) ? (i) + (n) : (i))
#define KERNEL(id, in, out, ...) CERIA_KERNEL(id, (in, out, GRAIN(16), PARAM(uint32_t, salt)), __VA_ARGS__)

KERNEL(corners, IN(uint32_t, in, VOLUME, HALO(1), GHOSTS),
       OUT(uint32_t, out, VOLUME, OWN_ELEMENT, OVERWRITES), {
           AT(out, x, y, z) = AT(in, x, y, z) + 3 * AT(in, x + 2, y + 2, z) + 5 * AT(in, x + 1, y, z + 2) +
                              7 * AT(in, x, y + 2, z + 2) + 9 * AT(in, x + 1, y + 1, z + 1) + salt;
       });
const ceria_task *const ghost_stencil = &corners;

KERNEL(clamped, IN(uint32_t, in, VOLUME, HALO(2)), OUT(uint32_t, out, VOLUME, OWN_ROWS), {
    AT(out, width - 1 - x, y, z) +=
        AT(in, x, BEFORE(y, 2), AFTER(z, 2, depth)) + 3 * AT(in, 0, AFTER(y, 2, height), BEFORE(z, 2)) + salt;
});

KERNEL(flipped, IN(uint32_t, in, HALO_Z(1)), OUT(uint32_t, out, OWN_PLANES), {
    AT(out, x, height - 1 - y, z) += AT(in, x, y, BEFORE(z, 1)) + 3 * AT(in, x, 0, AFTER(z, 1, depth)) + salt;
});

KERNEL(reversed, IN(uint32_t, in, VOLUME), OUT(uint32_t, out, VOLUME),
       { AT(out, x, y, depth - 1 - z) += AT(in, x, height - 1 - y, z) ^ salt; });

KERNEL(red_black, IN(uint32_t, in, VOLUME, HALO(1), GHOSTS),
       OUT(uint32_t, out, VOLUME, OWN_ELEMENT, WITHIN_INPUT), {
           if ((x + y + z + salt) % 2)
               AT(out, x, y, z) += AT(in, x + 1, y + 1, z) + 3 * AT(in, x + 1, y + 1, z + 2) +
                                   5 * AT(in, x + 1, y, z + 1) + 7 * AT(in, x + 1, y + 2, z + 1) +
                                   9 * AT(in, x, y + 1, z + 1) + salt;
       });

KERNEL(scaled, IN(uint32_t, in, OWN_ELEMENT), OUT(uint32_t, out, OWN_ELEMENT, IN_PLACE, OVERWRITES),
       { out[(z * height + y) * out_pitch + x] = 3 * in[(z * height + y) * in_pitch + x] + salt; });

KERNEL(along_x, IN(uint32_t, in, VOLUME, HALO_X(3)), OUT(uint32_t, out, VOLUME, OWN_ELEMENT, OVERWRITES),
       { AT(out, x, y, z) = AT(in, BEFORE(x, 3), y, z) + 3 * AT(in, AFTER(x, 3, width), y, z) + salt; });

KERNEL(odd_even, IN(uint32_t, in, HALO_X(1), GHOSTS), OUT(uint32_t, out, OWN_ELEMENT, WITHIN_INPUT), {
    const size_t row = z * height + y;
    if ((x + salt) % 2)
        out[row * out_pitch + x] += in[row * in_pitch + x] + 3 * in[row * in_pitch + x + 2] + salt;
});

KERNEL(odd_rows, IN(uint32_t, in, HALO(1), GHOSTS), OUT(uint32_t, out, OWN_ROWS, WITHIN_INPUT), {
    if ((y + salt) % 2 && z == 0)
        out[y * out_pitch + x] += in[y * in_pitch + x] + 3 * in[(y + 2) * in_pitch + x] + salt;
});

static const struct kind {
    const ceria_task *task;
    size_t ghosts[3]; /* of the input, on each side */
} kinds[] = {{&corners, {1, 1, 1}},   {&corners, {1, 1, 1}}, {&clamped, {0, 0, 0}}, {&flipped, {0, 0, 0}},
             {&red_black, {1, 1, 1}}, {&scaled, {0, 0, 0}},  {&along_x, {0, 0, 0}}, {&odd_even, {1, 0, 0}},
             {&odd_rows, {0, 1, 0}},  {&reversed, {0, 0, 0}}};

/* ---- Making programs ---- */

static size_t between(uint64_t *state, size_t least, size_t most) {
    return least + random_below(state, most - least + 1);
}

/* Most programs are long along one axis, because only those are fused. */
static void draw_range(uint64_t *state, volume_style style, size_t range[3]) {
    static const size_t limits[][3][2] = {{{1, 9}, {1, 12}, {100, 240}},  {{1, 3}, {20, 40}, {70, 120}},
                                          {{1, 2}, {1, 2}, {300, 900}},   {{2, 30}, {200, 400}, {1, 1}},
                                          {{3000, 9000}, {1, 1}, {1, 1}}, {{1, 20}, {1, 20}, {1, 20}},
                                          {{200, 400}, {1, 3}, {2, 3}},   {{17, 24}, {2, 12}, {2, 60}}};
    const size_t last = sizeof limits / sizeof *limits - 1,
                 shape = style.has_one_kernel ? last : between(state, 0, last);
    for (size_t axis = 0; axis < 3; axis++)
        range[axis] = between(state, limits[shape][axis][0], limits[shape][axis][1]);
}

static bool draw_box(uint64_t *state, const volume_program *made, const size_t range[3],
                     const size_t ghosts[3], box *drawn) {
    const size_t merged =
        made->extent[2] % 2 || between(state, 0, 20) ? 1 : 2; /* planes that are seen as one */
    const size_t all[] = {made->extent[0], made->extent[1] * merged, made->extent[2] / merged};
    *drawn = (box){.volume = between(state, 0, VOLUMES - 1), .plane_rows = all[1]};
    for (size_t axis = 0; axis < 3; axis++) {
        drawn->extent[axis] = range[axis] + 2 * ghosts[axis];
        if (drawn->extent[axis] > all[axis])
            return false;
        drawn->first[axis] = between(state, 0, all[axis] - drawn->extent[axis]);
    }
    return true;
}

static bool is_tile(const box *drawn) {
    return drawn->extent[2] == 1 || drawn->extent[1] == drawn->plane_rows;
}

static bool draw_step(uint64_t *state, const volume_program *made, volume_style style, volume_step *step) {
    const struct kind *const kind =
        &kinds[style.has_one_kernel ? 0 : random_below(state, sizeof kinds / sizeof *kinds)];
    const unsigned flags = kind->task->args[1].flags;
    step->task = kind->task;
    if (!draw_box(state, made, step->range, kind->ghosts, &step->in) ||
        !draw_box(state, made, step->range, (size_t[3]){0}, &step->out))
        return false;
    if (step->in.volume == step->out.volume) {
        if (!(flags & (CERIA_IN_PLACE | CERIA_WITHIN_INPUT)))
            return false;
        step->out.plane_rows = step->in.plane_rows;
        for (size_t axis = 0; axis < 3; axis++)
            step->out.first[axis] = step->in.first[axis] + kind->ghosts[axis];
    }
    return (flags & CERIA_VOLUME || (is_tile(&step->in) && is_tile(&step->out))) &&
           (step->task != &reversed || !between(state, 0, 3));
}

void make_volume_program(volume_program *made, uint64_t seed, volume_style style) {
    uint64_t state = seed;
    size_t range[3];
    draw_range(&state, style, range);
    for (size_t axis = 0; axis < 3; axis++)
        made->extent[axis] =
            range[axis] + (style.has_one_kernel || between(&state, 0, 3) ? between(&state, 2, 3) : 0);
    made->cells = made->extent[0] * made->extent[1] * made->extent[2];
    made->count = between(&state, 2, MOST_VOLUME_STEPS);
    for (volume_step *step = made->steps; step < made->steps + made->count; step++) {
        const bool is_smaller = !style.has_one_kernel && !between(&state, 0, 11);
        for (size_t axis = 0; axis < 3; axis++)
            step->range[axis] = is_smaller ? between(&state, 1, range[axis]) : range[axis];
        while (!draw_step(&state, made, style, step))
            continue;
        step->salt = (uint32_t)random_bits(&state);
        step->device = style.device_count ? style.devices[random_below(&state, style.device_count)] : NULL;
        step->is_child = !between(&state, 0, 15);
    }
}

/* ---- Running them ---- */

static ceria_view view_of(const volume_program *program, const ceria_view buffers[VOLUMES], const box *at) {
    const size_t cell = sizeof(uint32_t);
    return ceria_box(ceria_volume(buffers[at->volume], program->extent[0] * cell, at->plane_rows),
                     at->first[0] * cell, at->first[1], at->first[2], at->extent[0] * cell, at->extent[1],
                     at->extent[2]);
}

static ceria_job job_of(const volume_step *step, ceria_view in, ceria_view out) {
    return (ceria_job){.task = step->task,
                       .in = {in},
                       .out = {out},
                       .params = &step->salt,
                       .range = {step->range[0], step->range[1], step->range[2]},
                       .device = step->device};
}

CERIA_TASK(hand_down,
           (IN(uint32_t, in, VOLUME), OUT(uint32_t, out, VOLUME, WITHIN_INPUT), PARAM(volume_step, step)), {
               const ceria_job child = job_of(&step, ceria_input_view(call, 0), ceria_output_view(call, 0));
               ceria_spawn(call->scheduler, &child);
               return CERIA_OK;
           });

void spawn_volume_steps(ceria_scheduler *scheduler, const volume_program *program,
                        const ceria_view buffers[VOLUMES]) {
    for (const volume_step *step = program->steps; step < program->steps + program->count; step++) {
        const ceria_view in = view_of(program, buffers, &step->in),
                         out = view_of(program, buffers, &step->out);
        const ceria_job parent = {.task = &hand_down, .in = {in}, .out = {out}, .params = step};
        const ceria_job job = step->is_child ? parent : job_of(step, in, out);
        ceria_spawn(scheduler, &job);
    }
}

void run_volume_steps(const volume_program *program, const ceria_view buffers[VOLUMES],
                      uint32_t *const cells[VOLUMES]) {
    for (const volume_step *step = program->steps; step < program->steps + program->count; step++) {
        ceria_span spans[2];
        for (size_t i = 0; i < 2; i++) {
            const box *const at = i ? &step->out : &step->in;
            const ceria_view view = view_of(program, buffers, at);
            const size_t row = at->first[2] * at->plane_rows + at->first[1];
            spans[i] = (ceria_span){
                cells[at->volume] + row * program->extent[0] + at->first[0], view.row_bytes, view.rows,
                step->task->args[i].flags & CERIA_VOLUME ? view.pitch
                                                         : program->extent[0] * sizeof(uint32_t)};
        }
        step->task->run(&(ceria_call){.end = {step->range[0], step->range[1], step->range[2]},
                                      .range = step->range,
                                      .in = spans,
                                      .out = spans + 1,
                                      .params = &step->salt});
    }
}
