/* Replays a graph by spawning its jobs again, so that the messages fit the copies that the ranks hold now.
 * Each round ends with a join on each rank, which is a barrier for that rank's part of the next round. */
#include "group.h"

#include <stdlib.h>

typedef struct replay {
    ceria__group *group;
    const ceria_replay_request *request;
    ceria__handles jobs; /* the jobs of this round, and then its barrier */
    ceria_handle barrier;
    ceria_status outcome; /* of the last round that was waited for, on this rank */
} replay;

static ceria_status run_nothing(const ceria_call *call) {
    (void)call;
    return CERIA_OK;
}

static ceria_status spawn_job(replay *self, size_t index, ceria_job *job, ceria_error *error) {
    ceria_handle *const waits =
        job->wait_count ? malloc(job->wait_count * (sizeof *waits + sizeof(size_t))) : NULL;
    if (job->wait_count && !waits)
        return ceria__abort_rank(self->group, error);
    if (waits) {
        size_t *const indices = (size_t *)(waits + job->wait_count);
        ceria_replay_job_at(self->request, index, job, indices);
        for (size_t i = 0; i < job->wait_count;
             i++) /* NOLINTNEXTLINE(*NullDereference): they are earlier jobs */
            waits[i] = self->jobs.list[indices[i]];
        job->wait_for = waits;
    }
    ceria_handle handle;
    const ceria_status status =
        ceria__distribute(self->group, job, self->barrier.id ? &self->barrier : NULL, &handle, error);
    free(waits);
    ceria__throttle(self->group, true);
    return status || ceria__append_handle(&self->jobs, handle) ? status
                                                               : ceria__abort_rank(self->group, error);
}

static ceria_status spawn_round(replay *self, bool is_awaited, ceria_error *error) {
    ceria__group *const group = self->group;
    self->jobs.count = 0;
    ceria_job job;
    for (size_t index = 0; ceria_replay_job_at(self->request, index, &job, NULL); index++) {
        const ceria_status status = spawn_job(self, index, &job, error);
        if (status != CERIA_OK)
            return status;
    }
    if ((self->barrier.id && !ceria__append_handle(&self->jobs, self->barrier)) ||
        !ceria__spawn_async_join(group, &self->jobs, NULL, is_awaited ? &self->outcome : NULL,
                                 &self->barrier))
        return ceria__abort_rank(group, error);
    ceria__remember_job(group, self->barrier, (ceria__rank_set){0, group->layer.rank_count}, false,
                        &self->jobs);
    ceria__throttle(group, true);
    return CERIA_OK;
}

/* The rounds end when one has failed on any rank, or when `until` returns true on all ranks. */
static ceria_status decide(replay *self, const ceria_replay_options *options, size_t rounds_run, bool *stops,
                           ceria_error *error) {
    enum { FAILED, GOES_ON, CONVERGED };
    const ceria_status status = ceria__synchronize(self->group, CERIA__ROUND_CALL, -1, error);
    if (status != CERIA_OK)
        return status;
    int result = self->outcome                                     ? FAILED
                 : options->until(rounds_run, options->until_data) ? CONVERGED
                                                                   : GOES_ON;
    *stops = !ceria__agree(self->group, &result, CONVERGED, NULL, NULL) || result != GOES_ON;
    return CERIA_OK;
}

ceria_status ceria__replay_in_group(ceria_layer *layer, const ceria_replay_request *request,
                                    const ceria_replay_options *options, ceria_handle *handle,
                                    ceria_error *error) {
    static const ceria_task start = {.name = "replay", .run = run_nothing};
    ceria__group *const group = ceria__group_of(layer);
    replay self = {.group = group, .request = request};
    ceria_status status = ceria__check_caller(group, error);
    if (status == CERIA_OK && options->wait_count)
        status = ceria__distribute(
            group,
            &(ceria_job){.task = &start, .wait_for = options->wait_for, .wait_count = options->wait_count},
            NULL, &self.barrier, error);
    const size_t rounds = options->rounds ? options->rounds : options->until ? SIZE_MAX : 1;
    bool stops = false;
    for (size_t round = 1; status == CERIA_OK && !stops && !(status = ceria__check_caller(group, error));
         round++) {
        status = spawn_round(&self, options->until != NULL, error);
        if (status == CERIA_OK && options->until)
            status = decide(&self, options, round, &stops, error);
        stops |= round == rounds;
    }
    *handle = self.barrier;
    self.jobs.count = 0;
    if (status == CERIA_OK && options->done) {
        const ceria_job ending = {.done = options->done, .done_data = options->done_data};
        if (ceria__append_handle(&self.jobs, self.barrier) &&
            ceria__spawn_async_join(group, &self.jobs, &ending, NULL, handle))
            ceria__remember_job(group, *handle, (ceria__rank_set){0, layer->rank_count}, false, &self.jobs);
        else
            status = ceria__abort_rank(group, error);
    }
    free(self.jobs.list);
    if (status != CERIA_OK)
        *handle = (ceria_handle){0, 0};
    return status;
}
