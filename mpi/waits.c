/* Keeps the ranks in step, and makes a wait return the same on all.
 *
 * Invariant: a rank blocks only right after it has spawned a checkpoint. If the programs agree up to there,
 * all that it waits for will come; if not, the checkpoint fails, and that ends every asynchronous job. */
#include "group.h"

#include <stdio.h>
#include <string.h>

static const char OUT_OF_STEP[] =
    "the ranks have run different programs or lost contact, so no more jobs can be spawned";

ceria_status ceria__abort_rank(ceria__group *group, ceria_error *error) {
    ceria__mark_aborted(group);
    ceria__spawn_checkpoint(group, false, NULL);
    return ceria_set_error(error, group->divergence.status, "%s", group->divergence.message);
}

static ceria_status check_thread(const ceria__group *group, ceria_error *error) {
    if (pthread_equal(pthread_self(), group->spawner))
        return CERIA_OK;
    return ceria_set_error(error, CERIA_INVALID,
                           "on several ranks, only the thread that opened a scheduler may spawn and wait");
}

ceria_status ceria__check_caller(const ceria__group *group, ceria_error *error) {
    if (check_thread(group, error) != CERIA_OK)
        return CERIA_INVALID;
    return ceria__is_broken(group) ? ceria_set_error(error, CERIA_INVALID, OUT_OF_STEP) : CERIA_OK;
}

static void start_vote(ceria__group *group) {
    atomic_bool *const result = &group->vote_results[group->vote_count++ % 2];
    group->jobs_since_checkpoint = 0;
    group->last_vote =
        (ceria__vote){ceria__spawn_checkpoint(group, ceria__wants_eviction(group), result), result};
}

/* For a vote whose checkpoint has ended. */
static void apply_vote(ceria__group *group, ceria__vote vote) {
    if (!vote.result || !atomic_load(vote.result) || ceria__is_broken(group))
        return;
    group->last_vote.result = NULL;
    ceria__evict_copies(group);
}

void ceria__throttle(ceria__group *group, bool may_block) {
    if (++group->jobs_since_checkpoint < group->jobs_per_checkpoint)
        return;
    const ceria__vote before = group->last_vote;
    ceria__hash(group, may_block);
    start_vote(group);
    if (!may_block)
        return;
    ceria_await_job(group->scheduler, before.checkpoint,
                    -1); /* or its messages would pile up at a slower rank */
    ceria_await_room(group->scheduler);
    apply_vote(group, before);
}

static ceria_status explain_loss(const ceria__group *group, ceria_error *error) {
    if (group->has_left)
        return ceria_set_error(error, CERIA_INVALID, "MPI has been finalized");
    return ceria_set_error(error, CERIA_SYSTEM_ERROR, "rank %zu can no longer reach the other ranks: %s",
                           group->layer.rank, group->progress.loss);
}

/* Finds the likely cause: a rank that had a spawn error or a failure may have taken another path because of
 * it. */
static void explain_divergence(ceria__group *group) {
    enum { KNOWS_WHY, KNOWS_WHERE };
    ceria_error cause = group->divergence;
    if (!cause.status &&
        (ceria_wait_all(group->scheduler, &cause) == CERIA_OK || !strcmp(cause.message, OUT_OF_STEP)))
        cause.status = CERIA_OK;
    int key = cause.status ? KNOWS_WHY : KNOWS_WHERE;
    if (!cause.status)
        ceria_set_error(
            &cause, CERIA_INVALID, "one of its calls %ju to %ju differs from that of another rank",
            (uintmax_t)atomic_load(&group->agreed_calls) + 1, (uintmax_t)atomic_load(&group->compared_calls));
    size_t rank = 0;
    ceria__agree(group, &key, -1, &cause, &rank);
    ceria_set_error(&group->divergence, cause.status, "the ranks ran different programs; rank %zu: %s", rank,
                    cause.message);
    group->has_explained = true;
}

ceria_status ceria__synchronize(ceria__group *group, ceria__call_kind kind, double seconds,
                                ceria_error *error) {
    ceria__count_call(group, kind);
    start_vote(group);
    const bool has_ended = ceria_await_all(group->scheduler, seconds);
    if (!has_ended ||
        group->is_aborted) /* the checkpoint's asynchronous job has not ended, or there may be none */
        ceria__await_operation(&group->progress, &group->checking);
    if (atomic_load(&group->progress.has_diverged) && !group->has_explained) {
        ceria_await_all(group->scheduler, -1);
        explain_divergence(group);
    }
    if (atomic_load(&group->progress.is_lost))
        return explain_loss(group, error);
    if (group->has_explained)
        return ceria_set_error(error, group->divergence.status, "%s", group->divergence.message);
    if (seconds < 0 && kind != CERIA__CLOSE_CALL) {
        apply_vote(group, group->last_vote);
        ceria_await_all(group->scheduler, -1);
    }
    return has_ended ? CERIA_OK : ceria_set_error(error, CERIA_TIMEOUT, "jobs are still pending");
}

/* One failure poisons bytes on many ranks, so a wait that reports any failure clears all poison. If that
 * clears another failure too, it is kept for the next ceria_wait_all. */
static void clear_poison(ceria__group *group, const ceria_error *reported) {
    ceria_error other;
    if (ceria_wait_all(group->scheduler, &other) != CERIA_OK && !group->unreported.status &&
        strcmp(other.message, reported->message) != 0)
        group->unreported = other;
}

/* Replaces this rank's outcome with the most serious of all ranks. Of equals, the lowest rank's wins. */
static ceria_status share_outcome(ceria__group *group, ceria_error *outcome, ceria_error *error) {
    enum { DROPPED, FAILED, CANCELLED, SKIPPED, FINE };
    const ceria_status status = outcome->status;
    int key = status == CERIA_OK          ? FINE
              : status == CERIA_SKIPPED   ? SKIPPED
              : status == CERIA_CANCELLED ? CANCELLED
                                          : FAILED;
    if (atomic_load(&group->has_dropped_bytes)) {
        key = DROPPED;
        ceria_set_error(outcome, CERIA_NO_MEMORY, "no memory for a message");
    }
    size_t rank = 0;
    if (!ceria__agree(group, &key, FINE, outcome, &rank))
        return explain_loss(group, error);
    if (key == FINE)
        return CERIA_OK;
    if (key == DROPPED) {
        atomic_store(&group->has_dropped_bytes, false);
        ceria_clear_directory(group->directory);
    }
    clear_poison(group, outcome);
    return ceria_set_error(error, outcome->status, "%.1000s (rank %zu)", outcome->message, rank);
}

/* No rank may report a failure, which clears its poison, unless the wait has ended on all ranks. */
static ceria_status agree_on_timeout(ceria__group *group, ceria_status status, ceria_error *error) {
    int has_ended = status == CERIA_OK;
    if (!ceria__agree(group, &has_ended, true, NULL, NULL))
        return explain_loss(group, error);
    return has_ended ? CERIA_OK : ceria_set_error(error, CERIA_TIMEOUT, "jobs are still pending");
}

ceria_status ceria__wait_in_group(ceria_layer *layer, const ceria_handle *job, double seconds,
                                  ceria_error *error) {
    ceria__group *const group = ceria__group_of(layer);
    if (check_thread(group, error) != CERIA_OK)
        return CERIA_INVALID;
    ceria__hash(group, seconds >= 0);
    ceria_status status =
        ceria__synchronize(group, job ? CERIA__WAIT_CALL : CERIA__WAIT_ALL_CALL, seconds, error);
    if (seconds >= 0 && (status == CERIA_OK || status == CERIA_TIMEOUT))
        status = agree_on_timeout(group, status, error);
    if (status != CERIA_OK)
        return status;
    ceria_error outcome = {CERIA_OK, ""};
    outcome.status =
        job ? ceria_wait(group->scheduler, *job, &outcome) : ceria_wait_all(group->scheduler, &outcome);
    if (!job && group->unreported.status) {
        outcome = group->unreported;
        group->unreported.status = CERIA_OK;
    }
    return share_outcome(group, &outcome, error);
}

/* No rank would have all of such a row. */
static bool has_row_in_two_blocks(ceria_view view, size_t block_bytes) {
    const size_t pitch = ceria_view_dimensions(view).pitch;
    for (size_t row = 0; block_bytes && row < view.rows; row++)
        if ((view.offset + row * pitch) % block_bytes + view.row_bytes > block_bytes)
            return true;
    return false;
}

void *ceria__acquire_in_group(ceria_layer *layer, ceria_view view, ceria_error *error) {
    ceria__group *const group = ceria__group_of(layer);
    if (check_thread(group, error) != CERIA_OK)
        return NULL;
    if (view.buffer) {
        const ceria_distribution distribution = ceria_distribution_of(view);
        ceria__hash_view(group, &view, &distribution);
        const ceria_area area = ceria__view_area(view);
        if (!ceria_invalidate_copies(group->directory, &area)) /* the program may change its share */
            ceria__abort_rank(group, NULL);
    }
    if (ceria__synchronize(group, CERIA__ACQUIRE_CALL, -1, error) != CERIA_OK)
        return NULL;
    if (view.buffer && layer->rank_count > 1 &&
        has_row_in_two_blocks(view, ceria_distribution_of(view).block_bytes)) {
        ceria_set_error(
            error, CERIA_INVALID,
            "a row of the view lies in two blocks of its spread buffer: acquire the buffer's own rows");
        return NULL;
    }
    ceria_error outcome = {CERIA_OK, ""};
    char *const first_byte = ceria_acquire(group->scheduler, view, &outcome);
    if (share_outcome(group, &outcome, error) != CERIA_OK)
        return NULL;
    const ceria_rows own = ceria_own_rows(view, 0);
    return first_byte + (own.count ? own.first * ceria_view_dimensions(view).pitch : 0);
}
