#include "row_steps.h"

enum { MOST_GROUP = 256, MOST_WIDTH = 1 << 24 };

#define STEPS_ENTRY(isa, lanes) &ceria__speech_steps_##isa##_4,

const cpu_steps *ceria__cpu_steps(instruction_set isa) {
    static const cpu_steps *const steps[] = {INSTRUCTION_SETS(STEPS_ENTRY)};
    return steps[isa.index];
}

ceria_status ceria__find_target(ceria_scheduler *scheduler, const char *device, step_target *target,
                                ceria_error *error) {
    target->scheduler = scheduler;
    if (!scheduler)
        return ceria_set_error(error, CERIA_INVALID, "features need a scheduler");
    target->isa = choose_instruction_set(FRAME_GRAIN);
    return ceria_find_device(scheduler, device, &target->device, error);
}

static bool is_rows_of_floats(ceria_view view) {
    return view.buffer && (view.offset | view.row_bytes | view.pitch) % sizeof(float) == 0 &&
           (view.pitch || !view.row_bytes) && width_of(view) <= MOST_WIDTH;
}

ceria_status ceria__start_row_step(ceria_scheduler *scheduler, const char *device, ceria_view in,
                                   ceria_view out, size_t wider, step_target *target, ceria_error *error) {
    if (!is_rows_of_floats(in) || !is_rows_of_floats(out))
        return ceria_set_error(error, CERIA_INVALID,
                               "features must be a ceria_matrix or ceria_tile, with at most %d floats a row",
                               MOST_WIDTH);
    if (out.rows != in.rows || (out.row_bytes != in.row_bytes && out.row_bytes != wider * in.row_bytes))
        return ceria_set_error(error, CERIA_INVALID, "%zu frames of %zu features cannot give %zu of %zu",
                               in.rows, width_of(in), out.rows, width_of(out));
    return ceria__find_target(scheduler, device, target, error);
}

row_launch ceria__row_launch(const step_target *target, size_t items_per_index) {
    return (row_launch){target->isa, smaller(target->device.max_group_size, MOST_GROUP), items_per_index};
}

extern const char ceria__cl_speech_rows[];
const char *const ceria__row_source[] = {ceria__cl_speech_prelude, speech_steps_source, ceria__cl_speech_rows,
                                         NULL};

void ceria__shape_row_step(const void *params, ceria_launch_shape *shape) {
    const row_launch *const launch = params;
    const size_t items =
        shape->global[0] * (launch->items_per_index ? launch->items_per_index : launch->group);
    ceria__device_define(shape, "GROUP", (int64_t)launch->group);
    shape->global[0] = divide_up(items, launch->group) * launch->group;
    shape->local[0] = launch->group;
}

ceria_status ceria__no_scratch(const ceria_call *call, size_t bytes) {
    return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory to work on frames (%zu KiB)",
                           bytes >> 10);
}
