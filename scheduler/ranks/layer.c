/* The scheduler's side of <ceria/layer.h>. */
#include "../devices/coherence.h"
#include "../devices/device_job.h"
#include "../devices/results.h"
#include "../graphs/graph.h"

/* ---- Spawning ---- */

/* A job with a list runs on every rank, so the layer needs none of its views. */
static ceria_status describe_list_job(const ceria__descriptor *descriptor, ceria_job_info *info,
                                      ceria_error *error) {
    *info = (ceria_job_info){.task = descriptor->task};
    bool is_placed = ceria__flags_of_task(descriptor->task) & CERIA_OWN_SHARE;
    for (size_t i = 0; i < descriptor->in_count + descriptor->out_count; i++)
        is_placed |= ceria__buffers_of(descriptor)[i]->block_bytes > 0;
    ceria__end_descriptor(descriptor);
    return is_placed ? ceria__reject(
                           descriptor->task, error,
                           "on several ranks, a job with a list can use only buffers that every rank has, "
                           "and no OWN_SHARE")
                     : CERIA_OK;
}

ceria_status ceria_describe_job(ceria_scheduler *scheduler, const ceria_job *job, ceria_job_info *info,
                                ceria_error *error) {
    ceria__descriptor descriptor;
    const ceria_status status = ceria__build_descriptor(&scheduler->root, job, &descriptor, error);
    if (status != CERIA_OK)
        return status;
    if (descriptor.listed)
        return describe_list_job(&descriptor, info, error);
    const ceria_task *const task = info->task = descriptor.task;
    ceria__job stub; /* only what the footprints need */
    stub.task = task;
    stub.spans = descriptor.spans;
    info->in_count = stub.in_count = (uint16_t)descriptor.in_count;
    info->view_count = descriptor.in_count + (stub.out_count = (uint16_t)descriptor.out_count);
    for (size_t axis = 0; axis < 3; axis++)
        stub.range[axis] = descriptor.range[axis];
    info->is_empty = descriptor.flags & CERIA__IS_EMPTY;
    info->lines = info->is_empty ? 0 : descriptor.range[ceria__line_axis(&stub)];
    info->can_cut = info->lines && (task->run || task->body) && ceria__can_cut(&stub);
    for (size_t i = 0; i < info->view_count; i++) {
        const ceria_arg *const arg = ceria__span_arg(&stub, i);
        const ceria__stride stride = info->can_cut ? ceria__stride_of(&stub, i) : (ceria__stride){0};
        ceria_view view = i < descriptor.in_count ? job->in[i] : job->out[i - descriptor.in_count];
        view.pitch = arg->flags & CERIA_VOLUME ? view.pitch : ceria_row_pitch_(view.pitch);
        info->views[i] = (struct ceria_view_info){view, arg->flags, stride.bytes, stride.pitch,
                                                  arg->flags & CERIA_OWN_SHARE ? arg->halo : stride.halo};
    }
    return CERIA_OK;
}

ceria_view ceria_partition_view(const ceria_job_info *info, size_t view, size_t first, size_t end) {
    const struct ceria_view_info *const all = &info->views[view];
    if (!all->line_pitch)
        return all->view;
    char *const data = ceria__buffer_of(&all->view)->data;
    const ceria_span whole = {data + all->view.offset, all->view.row_bytes, all->view.rows, all->view.pitch};
    const ceria__stride stride = {all->line_bytes, all->line_pitch, all->halo,
                                  all->flags & CERIA_GHOSTS ? all->halo : 0};
    const ceria_span partition = ceria__narrow_span(whole, stride, first, end);
    return (ceria_view){all->view.buffer, (size_t)((char *)partition.data - data), partition.row_bytes,
                        partition.rows, partition.pitch};
}

ceria_status ceria_spawn_here(ceria_scheduler *scheduler, const ceria_job *job, ceria_spawn_mode mode,
                              ceria_handle *handle, ceria_error *error) {
    ceria__descriptor descriptor;
    ceria_status status = ceria__build_descriptor(&scheduler->root, job, &descriptor, error);
    if (status != CERIA_OK)
        return status;
    if (mode.is_async) {
        descriptor.kind = CERIA__ASYNC_JOB;
        descriptor.flags = CERIA__HAS_EXTRAS;
    } else if (mode.end_line) {
        descriptor.flags |= CERIA__IS_PARTITION | CERIA__HAS_CHUNKS | CERIA__HAS_EXTRAS;
        descriptor.first_line = mode.first_line;
        descriptor.end_line = mode.end_line;
        /* Fusion, and tasks that are given as device source, take only whole ranges. */
        if (descriptor.kind == CERIA__FUSIBLE_JOB || !descriptor.task->body)
            descriptor.kind = CERIA__PLAIN_JOB;
    }
    status = ceria__submit_at_once(scheduler, &descriptor, handle, error);
    ceria__end_descriptor(&descriptor);
    return status;
}

ceria_handle ceria_ended_handle(ceria_scheduler *scheduler) {
    ceria__pool *const pool = &scheduler->pool;
    ceria_handle handle = {0, scheduler->root.owner};
    ceria__take_lock(&scheduler->root.lock);
    ceria__job *const job = ceria__take_record(pool, &pool->cache);
    if (job) {
        handle.id = ceria__job_id(job) + CERIA__GENERATION;
        atomic_store_explicit(&job->state, handle.id | CERIA__ENDED, memory_order_release);
        ceria__give_record(pool, &pool->cache, job);
    }
    ceria__unlock(&scheduler->root.lock);
    return handle;
}

static ceria_view replayed_view(const ceria_replay_request *request, const ceria__job *node, size_t index) {
    const ceria_buffer *const recorded = ceria__job_extras(node)->buffers[index];
    const struct ceria__binding *const bound =
        &request->bindings[ceria__find_slot(request->graph, recorded) - request->graph->slots];
    const ceria_span *const span = &node->spans[index];
    return (ceria_view){bound->buffer,
                        (size_t)(bound->data - bound->buffer->data) + ceria__view_offset(node, index),
                        span->row_bytes, span->rows, ceria__view_pitch(node, index)};
}

bool ceria_replay_job_at(const ceria_replay_request *request, size_t index, ceria_job *job, size_t *waits) {

    if (index >= request->graph->node_count)
        return false;
    const ceria__job *const node = ceria__node_at(request->graph, index);
    const ceria__device *const device = ceria__job_device(node);
    *job = (ceria_job){.task = node->task,
                       .params = ceria__job_params(node),
                       .device = !device           ? "cpu"
                                 : device->backend ? device->info.name
                                                   : "any",
                       .priority = node->priority};
    for (size_t axis = 0; axis < 3 && (node->range[0] || node->flags & CERIA__IS_EMPTY); axis++)
        job->range[axis] = node->range[axis];
    for (size_t i = 0; i < ceria__view_count(node); i++)
        *(i < node->in_count ? &job->in[i] : &job->out[i - node->in_count]) = replayed_view(request, node, i);
    for (size_t i = 0; i < node->wait_count; i++)
        if (ceria__job_waits(node)[i] && (job->wait_count++, waits))
            *waits++ = ceria__index_of(ceria__job_waits(node)[i]);
    for (size_t i = 0; i < request->change_count; i++)
        if (request->changes[i].node == node)
            job->params = request->changes[i].params;
    return true;
}

/* ---- Waiting ---- */

static bool await(ceria__goal *goal, double seconds) {
    goal->deadline = seconds < 0 ? 0 : ceria__deadline_after(seconds);
    return ceria__work_or_wait(NULL, goal);
}

bool ceria_await_job(ceria_scheduler *scheduler, ceria_handle job, double seconds) {
    if (!ceria__is_handle_of(&scheduler->root, job))
        return true;
    ceria__goal goal = ceria__goal_of_job(&scheduler->root, job.id);
    return await(&goal, seconds);
}

bool ceria_await_all(ceria_scheduler *scheduler, double seconds) {
    ceria__goal goal = {.kind = CERIA__UNTIL_FEWER, .scope = &scheduler->root};
    if (!await(&goal, seconds) || (goal.deadline && !ceria__await_devices(scheduler, goal.deadline)))
        return false;
    if (atomic_load(&scheduler->has_devices))
        ceria__write_back(scheduler, false,
                          NULL); /* a device keeps its error for a wait that reports errors */
    return true;
}

void ceria_await_room(ceria_scheduler *scheduler) {
    ceria__work_or_wait(NULL, &(ceria__goal){.kind = CERIA__UNTIL_FEWER,
                                             .scope = &scheduler->root,
                                             .count = scheduler->max_pending / 2});
}
