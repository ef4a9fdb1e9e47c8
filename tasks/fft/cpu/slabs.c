#include "slabs.h"

#include "common/arguments.h"
#include "common/prefetch.h"
#include "engine.h"

#include <stdlib.h>

enum {
    MAX_PASSES = CERIA_MAX_INPUTS - 1, /* the tables of each are an input of the job */
    LEAST_SLABS = 16,
    LEAST_SLAB_BYTES = 16 << 10, /* smaller ones leave lanes empty */
    GOOD_SLAB_BYTES = 64 << 10,
    POINT_COST = 170 /* of a point in one butterfly, with its share of the rest */
};

size_t ceria__items_in_slab(size_t item_bytes, size_t count, size_t runs) {
    size_t items = greatest(smaller(GOOD_SLAB_BYTES / item_bytes, count * runs / LEAST_SLABS), 1);
    while (count % items)
        items--;
    const size_t bytes = items * item_bytes;
    return count / items * runs >= LEAST_SLABS && bytes >= LEAST_SLAB_BYTES &&
                   bytes <= 2 * ceria_get_machine()->l2_bytes
               ? items
               : 0;
}

bool ceria__makes_slab(const pass_list *inner) {
    bool fits = inner->count > 1 && inner->count <= MAX_PASSES;
    for (size_t i = 0; i < inner->count; i++)
        fits &= inner->passes[i].engine == &ceria__axis_on_cpu;
    return fits;
}

typedef struct slab_params {
    size_t count;
    struct {
        const cpu_axis *plan;
        array_role from, to;
    } passes[MAX_PASSES];
    axis_loop loops[AXIS_LOOPS];
    size_t work_array_bytes, run_bytes;
    size_t in_bytes, out_bytes, points; /* to fetch of the next slab, over so many points of butterflies */
} slab_params;

typedef struct slab_pass {
    pass_list inner;
    slab_params params;
} slab_pass;

static ceria_status run_slabs(const ceria_call *call) {
    char *const in = call->in[0].data, *const out = call->out[0].data;
    const slab_params *const params = call->params;
    char *const work = ceria_scratch(call, params->work_array_bytes + params->run_bytes);
    if (!work)
        return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory to transform a part of an array");
    for (size_t slab = call->begin[0]; slab < call->end[0]; slab++) {
        const axis_loop place = place_of_line(params->loops, 0, slab);
        char *const arrays[] = {in + place.in, out + place.out, work};
        const axis_loop next =
            place_of_line(params->loops, 0, smaller(slab + 1, lines_of(params->loops) - 1));
        const region needed[] = {{in + next.in, params->in_bytes, 0, params->in_bytes > 0},
                                 {out + next.out, params->out_bytes, 0, params->out_bytes > 0 && in != out}};
        prefetcher ahead = prefetch_over(params->points, needed, 2);
        for (size_t i = 0; i < params->count; i++)
            ceria__axis_run_alone(params->passes[i].plan, arrays[params->passes[i].from],
                                  arrays[params->passes[i].to], work + params->work_array_bytes, &ahead);
    }
    return CERIA_OK;
}

static const ceria_arg view_args[] = {BYTES(CERIA_INPUT, "in", 0),
                                      BYTES(CERIA_INPUT, "tables 1", 0),
                                      BYTES(CERIA_INPUT, "tables 2", 0),
                                      BYTES(CERIA_INPUT, "tables 3", 0),
                                      BYTES(CERIA_INPUT, "tables 4", 0),
                                      BYTES(CERIA_INPUT, "tables 5", 0),
                                      BYTES(CERIA_OUTPUT, "out", CERIA_IN_PLACE)};
static const ceria_task view_task = {.name = "FFT_SLABS",
                                     .args = view_args,
                                     .arg_count = sizeof view_args / sizeof *view_args,
                                     .params_size = sizeof(slab_params),
                                     .run = run_slabs};

static void spawn_slabs(const void *opaque, ceria_view in, ceria_view out, ceria_view work) {
    (void)work;
    const slab_pass *const pass = opaque;
    ceria_job job = {&view_task,
                     .in = {in},
                     .out = {out},
                     .params = &pass->params,
                     .range = {lines_of(pass->params.loops)},
                     .device = "cpu"};
    for (size_t i = 0; i < MAX_PASSES; i++)
        job.in[1 + i] =
            ((const cpu_pass *)pass->inner.passes[smaller(i, pass->inner.count - 1)].plan)->tables;
    ceria_spawn(pass->inner.base.scheduler, &job);
}

static void free_slabs(void *opaque) {
    slab_pass *const pass = opaque;
    ceria__free_passes(&pass->inner);
    free(pass);
}

static const axis_engine slab_engine = {.spawn = spawn_slabs, .free = free_slabs};

ceria_status ceria__add_slabs(pass_list *list, pass_list *inner, const axis_loop loops[AXIS_LOOPS],
                              array_role from, array_role to, ceria_error *error) {
    slab_pass *const pass = malloc(sizeof *pass);
    if (!pass) {
        ceria__free_passes(inner);
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a plan");
    }
    *pass = (slab_pass){*inner,
                        {inner->count, .loops = {loops[0], loops[1], loops[2]},
                         .work_array_bytes = after_work_array(inner), .run_bytes = inner->run_bytes}};
    if (lines_of(loops) * inner->out_bytes > far_bytes() &&
        greatest(inner->in_bytes, inner->out_bytes) <= near_bytes()) {
        pass->params.in_bytes = inner->in_bytes;
        pass->params.out_bytes = inner->out_bytes;
    }
    for (size_t i = 0; i < inner->count; i++) {
        pass->params.passes[i].plan = ((const cpu_pass *)inner->passes[i].plan)->plan;
        pass->params.passes[i].from = inner->passes[i].from;
        pass->params.passes[i].to = inner->passes[i].to;
        pass->params.points += (size_t)pass->params.passes[i].plan->cost / POINT_COST;
    }
    list->passes[list->count++] = (planned_pass){&slab_engine, pass, from, to};
    return CERIA_OK;
}
