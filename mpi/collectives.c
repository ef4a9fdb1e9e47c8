/* Asynchronous jobs that move data by one of MPI's collectives.
 *
 * All ranks must start those in one order, so they wait in a queue, in the order spawned. A collective cannot
 * be cancelled, so none starts before a checkpoint has shown that every rank will start it too. Several may
 * be under way at once, and the next needs no free worker to start. */
#include "group.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Sent along with the data, to say whether any rank's input was poisoned. */
typedef struct failure_info {
    int rank; /* the first rank whose bytes are poisoned, or INT_MAX */
    char cause[508];
} failure_info;

typedef struct ceria__collective {
    ceria__operation operation;
    ceria__group *group;
    uint64_t checkpoint; /* the number of the one that follows it */
    bool is_gather;
    size_t item_bytes, item_pitch; /* a piece of an exchange, or a line of a gather */
    void *from, *to;
    failure_info first_failure_info;

    /* Under the progress mutex. A collective is ready once its operation has an `async_job`. */
    struct ceria__collective *next;
    bool has_started;

    int *counts, *firsts; /* of each rank's items */
    int numbers[];
} collective;

static void keep_first_failure_info(void *in, void *in_out, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        if (((const failure_info *)in)[i].rank < ((failure_info *)in_out)[i].rank)
            ((failure_info *)in_out)[i] = ((const failure_info *)in)[i];
}

static void start_exchange(collective *self, MPI_Datatype piece) {
    ceria__group *const group = self->group;
    ceria__mpi_succeeded(&group->progress, MPI_Ialltoallv(self->from, self->counts, self->firsts, piece,
                                                          self->to, self->counts, self->firsts, piece,
                                                          group->collectives, &self->operation.requests[1]));
}

static void start_gather(collective *self, MPI_Datatype bytes) {
    ceria__group *const group = self->group;
    MPI_Datatype line;
    if (!ceria__mpi_succeeded(&group->progress,
                              MPI_Type_create_resized(bytes, 0, (MPI_Aint)self->item_pitch, &line)))
        return;
    if (ceria__mpi_succeeded(&group->progress, MPI_Type_commit(&line)))
        ceria__mpi_succeeded(&group->progress,
                             MPI_Iallgatherv(MPI_IN_PLACE, 0, line, self->to, self->counts, self->firsts,
                                             line, group->collectives, &self->operation.requests[1]));
    MPI_Type_free(&line);
}

static void start(collective *self) {
    ceria__group *const group = self->group;
    ceria__progress *const progress = &group->progress;
    ceria__run item;
    if (!ceria__mpi_succeeded(progress, MPI_Iallreduce(MPI_IN_PLACE, &self->first_failure_info, 1,
                                                       group->failure_info_type, group->failure_info_op,
                                                       group->collectives, &self->operation.requests[0])) ||
        !ceria__describe_run(progress, self->item_bytes, true, &item))
        return;
    (self->is_gather ? start_gather : start_exchange)(self, item.type);
    ceria__free_run(&item);
    self->has_started = true;
    const size_t items = self->is_gather ? (size_t)self->counts[group->layer.rank] : 1;
    group->traffic.checks++;
    group->traffic.collectives++;
    group->traffic.collective_bytes += items * self->item_bytes * (group->layer.rank_count - 1);
}

/* Under the progress mutex: starts the collectives whose turn has come, and ends those whose turn never will.
 */
static void start_collectives(ceria__group *group) {
    ceria__progress *const progress = &group->progress;
    for (collective *self; (self = group->first_collective) && self->operation.async_job;) {
        const bool is_lost = atomic_load(&progress->is_lost),
                   is_agreed = self->checkpoint < group->passed_checkpoints;
        if (!is_agreed && !is_lost && !atomic_load(&progress->has_diverged))
            return;
        group->first_collective = self->next;
        if (is_agreed && !is_lost)
            start(self);
        ceria__add_operation(progress, &self->operation);
    }
}

void ceria__prepare_collectives(ceria__group *group) {
    MPI_Type_contiguous(sizeof(failure_info), MPI_BYTE, &group->failure_info_type);
    MPI_Type_commit(&group->failure_info_type);
    MPI_Op_create(keep_first_failure_info, true, &group->failure_info_op);
    group->after_checkpoint = start_collectives;
}

static ceria_status conclude(const collective *self, const ceria_call *call) {
    if (!self->has_started || atomic_load(&self->group->progress.is_lost))
        return ceria__abandon(call, 1);
    if (self->first_failure_info.rank == INT_MAX)
        return CERIA_OK;
    ceria_set_error(call->error, CERIA_SKIPPED, "%s", self->first_failure_info.cause);
    return ceria_poison(call, call->out, 1);
}

static ceria_status run_collective(const ceria_call *call) {
    collective *const self = ceria__state_of(call);
    ceria__group *const group = self->group;
    if (self->operation.async_job) {
        const ceria_status status = conclude(self, call);
        free(self);
        return status;
    }
    /* All ranks know of older poison on a gather's lines, which must not spread to the other lines. */
    const bool is_poisoned = (!self->is_gather || ceria_awaited_outcome(call, NULL) != CERIA_OK) &&
                             ceria_find_poisoned(call, call->error, NULL, NULL) != CERIA_OK;
    self->first_failure_info.rank = is_poisoned ? (int)group->layer.rank : INT_MAX;
    snprintf(self->first_failure_info.cause, sizeof self->first_failure_info.cause, "%.500s",
             call->error->message);
    self->from = self->is_gather ? NULL : call->in->data;
    self->to = call->out->data;
    pthread_mutex_lock(&group->progress.mutex);
    self->operation.async_job = ceria_async_job_of(call);
    start_collectives(group);
    ceria__launch_operation(&group->progress, NULL);
    return CERIA_BUSY;
}

static collective *make_collective(ceria__group *group, size_t item_bytes) {
    const size_t rank_count = group->layer.rank_count;
    collective *const self = calloc(1, sizeof *self + 2 * rank_count * sizeof(int));
    if (!self)
        return NULL;
    self->operation = (ceria__operation){.requests = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}};
    self->group = group;
    self->checkpoint = group->checkpoint_count;
    self->item_bytes = item_bytes;
    self->counts = self->numbers;
    self->firsts = self->numbers + rank_count;
    return self;
}

static bool spawn_collective(collective *self, ceria_job *job, ceria_handle *handle) {
    static const ceria_arg args[] = {{.role = CERIA_OUTPUT, .name = "to", .size = 1},
                                     {.role = CERIA_INPUT, .name = "from", .size = 1}};
    static const ceria_task tasks[] = {{.name = "exchange",
                                        .args = args,
                                        .arg_count = 2,
                                        .params_size = sizeof(void *),
                                        .run = run_collective},
                                       {.name = "gather",
                                        .args = args,
                                        .arg_count = 1,
                                        .params_size = sizeof(void *),
                                        .run = run_collective}};
    ceria__group *const group = self->group;
    if (!ceria__spawn_async_job(group, &tasks[self->is_gather], job, self, handle)) {
        free(self);
        return false;
    }
    pthread_mutex_lock(&group->progress.mutex);
    *(group->first_collective ? &group->last_collective->next : &group->first_collective) = self;
    group->last_collective = self;
    start_collectives(group);
    ceria__launch_operation(&group->progress, NULL);
    ceria__spawn_checkpoint(group, false, NULL);
    return true;
}

bool ceria__spawn_exchange(ceria__group *group, const ceria_job *job, ceria_handle *handle) {
    collective *const self =
        make_collective(group, job->in->rows * job->in->row_bytes / group->layer.rank_count);
    for (size_t rank = 0; self && rank < group->layer.rank_count; rank++) {
        self->counts[rank] = rank != group->layer.rank;
        self->firsts[rank] = (int)rank;
    }
    return self && spawn_collective(self,
                                    &(ceria_job){.in = {*job->in},
                                                 .out = {*job->out},
                                                 .wait_for = group->waits.list,
                                                 .wait_count = (unsigned)group->waits.count,
                                                 .done = job->done,
                                                 .done_data = job->done_data},
                                    handle);
}

bool ceria__spawn_gather(ceria__group *group, ceria_handle writer, ceria_view lines, size_t line_bytes,
                         size_t line_pitch) {
    collective *const self = make_collective(group, line_bytes);
    if (!self)
        return false;
    self->is_gather = true;
    self->item_pitch = line_pitch;
    for (const ceria__partition *partition = group->partitions;
         partition < group->partitions + group->partition_count; partition++) {
        self->counts[partition->rank] = (int)(partition->end - partition->first);
        self->firsts[partition->rank] = (int)partition->first;
    }
    return spawn_collective(self, &(ceria_job){.out = {lines}, .wait_for = &writer, .wait_count = 1}, NULL);
}
