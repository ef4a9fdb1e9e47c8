/* The collectives by which the ranks compare their programs, and agree on what a wait returns. */
#include "group.h"

#include <stddef.h>
#include <stdlib.h>

/* ---- Checkpoints ----
 *
 * Checkpoints run one at a time, so that none is left over once one has failed. They need no free worker.
 * Each has an asynchronous job, so that waits for jobs cover it too. */

typedef ceria__checkpoint checkpoint;

static void start_first(ceria__group *group) {
    ceria__mpi_succeeded(&group->progress,
                         MPI_Iallreduce(MPI_IN_PLACE, group->first_checkpoint->words, CERIA__WORDS,
                                        MPI_UINT64_T, MPI_BOR, group->checks, group->checking.requests));
    group->traffic.checks++;
}

static bool can_compare(const ceria__group *group) {
    return !atomic_load(&group->progress.has_diverged) && !atomic_load(&group->progress.is_lost);
}

static void compare_hashes(ceria__group *group, const checkpoint *point) {
    if (point->words[CERIA__HASH] != ~point->words[CERIA__COMPLEMENT]) {
        atomic_store(&group->compared_calls, point->calls);
        ceria__mark_diverged(&group->progress);
        return;
    }
    if (point->result)
        atomic_store(point->result, point->words[CERIA__VOTE] != 0);
    atomic_store(&group->agreed_calls, point->calls);
    group->passed_checkpoints++;
}

static void end_first(ceria__operation *checking) {
    ceria__group *const group = (ceria__group *)((char *)checking - offsetof(ceria__group, checking));
    for (checkpoint *point; (point = group->first_checkpoint);) {
        if (can_compare(group))
            compare_hashes(group, point);
        group->first_checkpoint = point->next;
        point->has_ended = true;
        if (point->async_job)
            ceria_resume(point->async_job);
        if (group->first_checkpoint && can_compare(group))
            start_first(group);
        if (can_compare(group))
            break;
    }
    if (!group->first_checkpoint)
        checking->continuation = NULL;
    group->after_checkpoint(group);
}

static ceria_status watch_checkpoint(const ceria_call *call) {
    checkpoint *const point = ceria__state_of(call);
    pthread_mutex_t *const mutex = &point->group->progress.mutex;
    pthread_mutex_lock(mutex);
    const bool has_ended = point->has_ended;
    point->async_job = ceria_async_job_of(call);
    pthread_mutex_unlock(mutex);
    if (has_ended)
        free(point);
    return has_ended ? CERIA_OK : CERIA_BUSY;
}

static void enqueue(ceria__group *group, checkpoint *point) {
    pthread_mutex_lock(&group->progress.mutex);
    const bool is_first = !group->first_checkpoint;
    *(is_first ? &group->first_checkpoint : &group->last_checkpoint->next) = point;
    group->last_checkpoint = point;
    if (!is_first) {
        pthread_mutex_unlock(&group->progress.mutex);
        return;
    }
    group->checking =
        (ceria__operation){.requests = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}, .continuation = end_first};
    if (can_compare(group))
        start_first(group);
    ceria__launch_operation(&group->progress, &group->checking);
}

/* The hash of a rank that has aborted matches no other, not even that of another aborted rank. */
static checkpoint make_checkpoint(ceria__group *group, bool votes_yes, atomic_bool *result) {
    return (checkpoint){
        .group = group,
        .calls = group->calls,
        .result = result,
        .words = {group->hash | group->is_aborted, ~group->hash | group->is_aborted, votes_yes}};
}

ceria_handle ceria__spawn_checkpoint(ceria__group *group, bool votes_yes, atomic_bool *result) {
    static const ceria_task watch = {
        .name = "checkpoint", .params_size = sizeof(void *), .run = watch_checkpoint};
    ceria_handle handle = {0, 0};
    checkpoint *const point = malloc(sizeof *point);
    group->checkpoint_count++;
    if (point)
        *point = make_checkpoint(group, votes_yes, result);
    if (point && ceria__spawn_async_job(group, &watch, &(ceria_job){0}, point, &handle)) {
        enqueue(group, point);
        return handle;
    }
    free(point);
    ceria__mark_aborted(group);
    if (!group->spare_checkpoint.group) { /* it will fail, so no later one matters */
        group->spare_checkpoint = make_checkpoint(group, false, NULL);
        enqueue(group, &group->spare_checkpoint);
    }
    return (ceria_handle){0, 0};
}

/* ---- Agreeing on what a wait returns ---- */

static bool finish_check(ceria__group *group, ceria__operation *operation, int code) {
    ceria__mpi_succeeded(&group->progress, code);
    group->traffic.checks++;
    ceria__launch_operation(&group->progress, operation);
    return ceria__await_operation(&group->progress, operation);
}

bool ceria__agree(ceria__group *group, int *key, int neutral_key, ceria_error *report, size_t *rank) {
    ceria__operation operation = {0};
    int least[2] = {*key, (int)group->layer.rank};
    if (!ceria__begin_operation(&group->progress, &operation) ||
        !finish_check(
            group, &operation,
            MPI_Iallreduce(MPI_IN_PLACE, least, 1, MPI_2INT, MPI_MINLOC, group->checks, operation.requests)))
        return false;
    *key = least[0];
    if (*key == neutral_key || !report)
        return true;
    *rank = (size_t)least[1];
    return ceria__begin_operation(&group->progress, &operation) &&
           finish_check(
               group, &operation,
               MPI_Ibcast(report, sizeof *report, MPI_BYTE, least[1], group->checks, operation.requests));
}
