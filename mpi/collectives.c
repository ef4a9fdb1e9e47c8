/* Errands that move data by one of MPI's collectives. All ranks must start those in one order, so they take
 * turns by writing one byte. A collective cannot be cancelled, so none starts before a checkpoint has shown
 * that every rank will start it too. */
#include "group.h"

#include <stdlib.h>

typedef struct collective {
    ceria__operation operation;
    ceria__group *group;
    enum { FRESH, MOVES_BYTES, TELLS_CAUSE } phase;
    uint64_t calls;
    bool is_gather;
    size_t item_bytes, item_pitch; /* a piece of an exchange, or a line of a gather */
    int failed_rank;               /* the first whose bytes are spoiled, or the number of ranks */
    ceria_error cause;
    int *counts, *firsts; /* of each rank's items */
    int numbers[];
} collective;

static void start_exchange(collective *self, const ceria_call *call, MPI_Datatype piece) {
    ceria__group *const group = self->group;
    ceria__mpi_succeeded(&group->progress, MPI_Ialltoallv(call->in->data, self->counts, self->firsts, piece,
                                                          call->out->data, self->counts, self->firsts, piece,
                                                          group->collectives, &self->operation.requests[1]));
}

static void start_gather(collective *self, const ceria_call *call, MPI_Datatype bytes) {
    ceria__group *const group = self->group;
    MPI_Datatype line;
    if (!ceria__mpi_succeeded(&group->progress,
                              MPI_Type_create_resized(bytes, 0, (MPI_Aint)self->item_pitch, &line)))
        return;
    if (ceria__mpi_succeeded(&group->progress, MPI_Type_commit(&line)))
        ceria__mpi_succeeded(&group->progress,
                             MPI_Iallgatherv(MPI_IN_PLACE, 0, line, call->out->data, self->counts,
                                             self->firsts, line, group->collectives,
                                             &self->operation.requests[1]));
    MPI_Type_free(&line);
}

static void start_moving(collective *self, const ceria_call *call) {
    ceria__group *const group = self->group;
    ceria__progress *const progress = &group->progress;
    ceria__run item;
    if (!ceria__mpi_succeeded(progress, MPI_Iallreduce(MPI_IN_PLACE, &self->failed_rank, 1, MPI_INT, MPI_MIN,
                                                       group->collectives, &self->operation.requests[0])) ||
        !ceria__describe_run(progress, self->item_bytes, true, &item))
        return;
    (self->is_gather ? start_gather : start_exchange)(self, call, item.type);
    ceria__free_run(&item);
    const size_t items = self->is_gather ? (size_t)self->counts[group->layer.rank] : 1;
    group->traffic.checks++;
    group->traffic.collectives++;
    group->traffic.collective_bytes += items * self->item_bytes * (group->layer.rank_count - 1);
}

/* Returns CERIA_BUSY until it has ended. */
static ceria_status take_step(collective *self, const ceria_call *call) {
    ceria__group *const group = self->group;
    ceria__progress *const progress = &group->progress;
    const int rank_count = (int)group->layer.rank_count;
    if (self->calls > atomic_load(&group->agreed_calls) || atomic_load(&progress->is_lost))
        return ceria__abandon(call, 1);
    if (self->phase == MOVES_BYTES && self->failed_rank == rank_count)
        return CERIA_OK;
    if (self->phase == TELLS_CAUSE) {
        ceria_set_error(call->error, CERIA_SKIPPED, "%s", self->cause.message);
        return ceria_spoil(call, call->out, 1);
    }
    if (self->phase == FRESH)
        self->failed_rank =
            ceria_find_spoiled(call, &self->cause, NULL, NULL) ? (int)group->layer.rank : rank_count;
    if (!ceria__begin_operation(progress, &self->operation))
        return ceria__abandon(call, 1);
    if (self->phase++ == FRESH)
        start_moving(self, call);
    else
        ceria__mpi_succeeded(progress,
                             MPI_Ibcast(&self->cause, sizeof self->cause, MPI_BYTE, self->failed_rank,
                                        group->collectives, self->operation.requests));
    self->operation.errand = ceria_errand_of(call);
    ceria__launch_operation(progress, &self->operation);
    return CERIA_BUSY;
}

static ceria_status run_collective(const ceria_call *call) {
    collective *const self = ceria__state_of(call);
    const ceria_status status = take_step(self, call);
    if (status != CERIA_BUSY)
        free(self);
    return status;
}

static collective *make_collective(ceria__group *group, size_t item_bytes) {
    const size_t rank_count = group->layer.rank_count;
    collective *const self = calloc(1, sizeof *self + 2 * rank_count * sizeof(int));
    if (!self)
        return NULL;
    self->group = group;
    self->calls = group->calls;
    self->item_bytes = item_bytes;
    self->counts = self->numbers;
    self->firsts = self->numbers + rank_count;
    return self;
}

/* The job's waits are the group's. */
static bool spawn_collective(collective *self, ceria_job *job, ceria_handle *handle) {
    static const ceria_arg args[] = {{.role = CERIA_OUTPUT, .name = "to", .size = 1},
                                     {.role = CERIA_OUTPUT, .name = "turn", .size = 1},
                                     {.role = CERIA_INPUT, .name = "from", .size = 1}};
    static const ceria_task tasks[] = {{.name = "exchange",
                                        .args = args,
                                        .arg_count = 3,
                                        .params_size = sizeof(void *),
                                        .run = run_collective},
                                       {.name = "gather",
                                        .args = args,
                                        .arg_count = 2,
                                        .params_size = sizeof(void *),
                                        .run = run_collective}};
    ceria__group *const group = self->group;
    const bool has_waits = ceria__append_handle(&group->waits, ceria__spawn_checkpoint(group, false, NULL));
    job->out[1] = group->turn;
    job->wait_for = group->waits.list;
    job->wait_count = (unsigned)group->waits.count;
    if (has_waits && ceria__spawn_errand(group, &tasks[self->is_gather], job, self, handle))
        return true;
    ceria__lose_mpi(&group->progress, MPI_ERR_NO_MEM); /* the checkpoint has told the others to start it */
    free(self);
    return false;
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
                                                 .done = job->done,
                                                 .done_data = job->done_data},
                                    handle);
}

bool ceria__spawn_gather(ceria__group *group, ceria_view lines, size_t line_bytes, size_t line_pitch) {
    collective *const self = make_collective(group, line_bytes);
    if (!self)
        return false;
    self->is_gather = true;
    self->item_pitch = line_pitch;
    for (const ceria__strip *strip = group->strips; strip < group->strips + group->strip_count; strip++) {
        self->counts[strip->rank] = (int)(strip->end - strip->first);
        self->firsts[strip->rank] = (int)strip->first;
    }
    group->waits.count = 0;
    return spawn_collective(self, &(ceria_job){.out = {lines}}, NULL);
}
