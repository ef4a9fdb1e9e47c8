/* One rank's side of a scheduler that spans a communicator.
 *
 * Every rank sees every call. It works out which ranks run a job and which bytes they lack, and spawns its
 * own part together with asynchronous jobs that send and receive. So no rank ever requests data, but all
 * must run the same program. To check that, each call goes into a hash, which messages carry and
 * checkpoints compare. */
#ifndef CERIA_MPI_GROUP_H
#define CERIA_MPI_GROUP_H

#include "progress.h"

#include <ceria/mpi.h>
#include <sys/param.h>

enum { CERIA__RECENT_JOBS = 1024 };

/* `count` ranks starting at `first`, wrapping around. */
typedef struct ceria__rank_set {
    size_t first, count;
} ceria__rank_set;

typedef struct ceria__handles {
    ceria_handle *list;
    size_t count, capacity;
} ceria__handles;

typedef struct ceria__recent_job {
    uint64_t id;
    ceria__rank_set runners;
    bool is_repeated;     /* each rank runs all of it */
    ceria__handles parts; /* the jobs that it joins, if it is a join */
} ceria__recent_job;

/* Lines of a job, and the rank that runs them. */
typedef struct ceria__partition {
    size_t first, end, rank;
} ceria__partition;

/* The messages to one rank, or those from it. */
typedef struct ceria__channel {
    uint64_t spawned;
    _Atomic uint64_t done;    /* messages that no longer need their tags; their jobs add to it */
    struct ceria__tag *early; /* under the progress mutex: messages that wait for a tag */
} ceria__channel;

typedef struct ceria__peer {
    ceria__channel to, from;
} ceria__peer;

enum { CERIA__HASH, CERIA__COMPLEMENT, CERIA__VOTE, CERIA__WORDS };

typedef struct ceria__checkpoint {
    struct ceria__group *group;
    uint64_t calls;
    atomic_bool *result;
    uint64_t words[CERIA__WORDS]; /* ORed over the ranks: the hash and its complement still match only if all
                                     agree */

    /* Under the progress's mutex. */
    struct ceria__checkpoint *next;
    ceria_async_job *async_job;
    bool has_ended;
} ceria__checkpoint;

typedef struct ceria__eviction {
    ceria_view *buffers; /* all placed buffers */
    size_t count, capacity;
    size_t share_bytes; /* one rank's share of them */
    size_t bytes_taken,
        bytes_in_use;  /* bytes copied since the last eviction, and those up to the first vote after it */
    size_t votes_cast; /* since the last eviction */
} ceria__eviction;

/* A checkpoint that also asks whether any rank wants an eviction. */
typedef struct ceria__vote {
    ceria_handle checkpoint;
    atomic_bool *result; /* NULL if there is none, or an eviction has come since */
} ceria__vote;

typedef struct ceria__group {
    ceria_layer layer;
    ceria_scheduler *scheduler;
    ceria__progress progress;
    MPI_Comm checks, collectives;   /* messages use the communicator in `progress` */
    MPI_Datatype failure_info_type; /* this and the next belong to collectives.c */
    MPI_Op failure_info_op;
    uint64_t tag_count;
    int finalize_key; /* of an attribute that MPI_Finalize deletes before all else */
    bool ends_mpi;

    /* Used only by the spawning thread. */
    pthread_t spawner;
    uint64_t hash, calls, checkpoint_count;
    ceria__checkpoint spare_checkpoint; /* lets a rank without memory tell the others */
    size_t jobs_per_checkpoint, jobs_since_checkpoint;
    ceria__vote last_vote;
    size_t vote_count;
    ceria__eviction eviction;
    bool is_aborted, has_explained, has_left;
    ceria_error divergence; /* why this rank aborted; once explained, what all ranks report */
    ceria_error
        unreported; /* a failure that was cleared along with another, kept for the next ceria_wait_all */
    ceria__peer *peers;
    ceria_directory *directory;
    ceria_area_list missing;
    ceria__handles waits, parts;
    ceria__partition *partitions;
    size_t partition_count, partition_capacity;
    struct ceria__combiner *combiners; /* see accumulators.c */
    size_t recent_count;
    ceria__recent_job recent[CERIA__RECENT_JOBS];

    /* Under the progress's mutex. */
    ceria_mpi_traffic traffic;
    uint64_t passed_checkpoints;
    ceria__checkpoint *first_checkpoint, *last_checkpoint;
    struct ceria__collective *first_collective, *last_collective; /* those that have yet to start */
    void (*after_checkpoint)(
        struct ceria__group *group); /* starts the collectives that were waiting for it */
    ceria__operation checking;       /* pending while any checkpoint is */

    /* Written by asynchronous jobs. */
    _Atomic uint64_t agreed_calls, compared_calls; /* at the last checkpoint that passed, and that failed */
    atomic_bool vote_results[2];                   /* of alternate votes */
    atomic_bool has_dropped_bytes;                 /* a message found no memory */
    atomic_bool has_foreign_message; /* a message had the wrong hash, so the next checkpoint will fail */
} ceria__group;

static inline ceria__group *ceria__group_of(ceria_layer *layer) {
    return (ceria__group *)layer;
}

static inline void ceria__hash(ceria__group *group, uint64_t word) {
    const uint64_t hash = (group->hash ^ word) * 0x9e3779b97f4a7c15U;
    group->hash = hash ^ hash >> 29;
}

static inline void ceria__hash_view(ceria__group *group, const ceria_view *view,
                                    const ceria_distribution *distribution) {
    ceria__hash(group, distribution->number << 40 ^ view->offset);
    ceria__hash(group, view->row_bytes ^ view->rows << 24 ^ view->pitch << 40);
}

typedef enum ceria__call_kind {
    CERIA__SPAWN_CALL = 1,
    CERIA__BUFFER_CALL,
    CERIA__WAIT_CALL,
    CERIA__WAIT_ALL_CALL,
    CERIA__ACQUIRE_CALL,
    CERIA__ROUND_CALL,
    CERIA__FREE_GRAPH_CALL,
    CERIA__CLOSE_CALL,
} ceria__call_kind;

static inline void ceria__count_call(ceria__group *group, ceria__call_kind kind) {
    group->calls++;
    ceria__hash(group, kind);
}

/* True once no more jobs can be spawned: the ranks have diverged, or are about to. */
static inline bool ceria__is_broken(const ceria__group *group) {
    return group->is_aborted || atomic_load(&group->progress.has_diverged) ||
           atomic_load(&group->progress.is_lost);
}

/* The cause is a lack of memory, unless a failed spawn has already stored another. */
static inline void ceria__mark_aborted(ceria__group *group) {
    if (!group->divergence.status)
        ceria_set_error(&group->divergence, CERIA_NO_MEMORY, "no memory to plan a job's messages");
    group->is_aborted = true;
}

static inline ceria_area ceria__view_area(ceria_view view) {
    return ceria_span_area(
        &(ceria_span){ceria_distribution_of(view).data + view.offset, view.row_bytes, view.rows, view.pitch});
}

/* Unless stated otherwise, a function below that returns false has run out of memory. Its caller must then
 * call ceria__abort_rank. */

/* accumulators.c */

/* For a job that several ranks share. Each accumulates into a row of its own. */
typedef struct ceria__partial_results {
    size_t count;
    struct ceria__partial_result {
        size_t output;
        ceria_view total, rows;
        const struct ceria__combiner *combiner;
        bool overwrites;
    } list[CERIA_MAX_OUTPUTS];
} ceria__partial_results;

/* Replaces each accumulator among the job's outputs by this rank's row, filled with the identity. */
bool ceria__begin_partial_results(ceria__group *group, const ceria_task *task, ceria_job *job,
                                  ceria__partial_results *results);

/* Gives every rank the rows of one result, which `writer` has made. Fills `job` with a job that combines them
 * with the accumulator. */
bool ceria__gather_partial_result(ceria__group *group, const struct ceria__partial_result *result,
                                  ceria_handle writer, ceria_job *job);

void ceria__free_combiners(ceria__group *group);

/* async_jobs.c */

bool ceria__append_handle(ceria__handles *handles, ceria_handle handle);

/* Spawns an asynchronous job whose parameter is `state`. The job needs only its views, waits and callback. */
bool ceria__spawn_async_job(ceria__group *group, const ceria_task *task, ceria_job *job, void *state,
                            ceria_handle *handle);

static inline void *ceria__state_of(const ceria_call *call) {
    return *(void *const *)call->params;
}

/* Spawns a job that waits for `parts` and takes on their outcome. It also stores that in `status`, unless
 * that is NULL. The job gets the callback of `like`, which may be NULL. */
bool ceria__spawn_async_join(ceria__group *group, const ceria__handles *parts, const ceria_job *like,
                             ceria_status *status, ceria_handle *handle);

/* Fails an asynchronous job that cannot go on since the ranks have diverged, and poisons its outputs. */
ceria_status ceria__abandon(const ceria_call *call, size_t out_count);

/* tags.c */

typedef struct ceria__tag {
    ceria__channel *channel;
    int value;
    uint64_t before; /* messages in the earlier generations */
    struct ceria__tag *next;
    ceria_async_job *async_job;
} ceria__tag;

uint64_t ceria__count_tags(void);

/* For the message that will be counted as spawned next. */
ceria__tag ceria__next_tag(const ceria__group *group, ceria__channel *channel);

/* False if the asynchronous job must pause, and ask again. */
bool ceria__claim_tag(ceria__group *group, ceria__tag *tag, const ceria_call *call);

/* Once for each message, when it will start no more requests. Not under the progress's mutex. */
void ceria__release_tag(ceria__group *group, ceria__channel *channel);

/* messages.c */

typedef struct ceria__message_spec {
    size_t from, to; /* one of them is this rank */
    ceria_view buffer;
    const ceria_area *pieces; /* the areas by which its job is ordered */
    size_t piece_count;
    const ceria_area_list *contents; /* the bytes within those that are sent */
    const ceria_handle *after; /* a job of the sender's that it follows, and whose failure it passes on */
} ceria__message_spec;

bool ceria__spawn_message(ceria__group *group, const ceria__message_spec *spec, ceria_handle *handle);

/* checkpoints.c */

/* Makes the ranks compare their programs so far. If `result` is not NULL, it is set to whether any rank voted
 * yes. Without memory the rank aborts, and the handle is 0. */
ceria_handle ceria__spawn_checkpoint(ceria__group *group, bool votes_yes, atomic_bool *result);

/* Sets `key` to the least key of all ranks. Unless that is `neutral_key`, also gives the `report` of the
 * first rank that has it. Call it on the spawning thread, with no checkpoint pending. Returns false if MPI
 * has failed. */
bool ceria__agree(ceria__group *group, int *key, int neutral_key, ceria_error *report, size_t *rank);

/* collectives.c */

void ceria__prepare_collectives(ceria__group *group);

/* For a job of ceria_exchange, whose waits are the group's. */
bool ceria__spawn_exchange(ceria__group *group, const ceria_job *job, ceria_handle *handle);

/* Gives all ranks the lines of an output that each rank's `writer` has: the group's partitions, one at most
 * for a rank. */
bool ceria__spawn_gather(ceria__group *group, ceria_handle writer, ceria_view lines, size_t line_bytes,
                         size_t line_pitch);

/* distribution.c */

/* Spawns this rank's part of a job, after `barrier` here if that is not NULL. */
ceria_status ceria__distribute(ceria__group *group, const ceria_job *job, const ceria_handle *barrier,
                               ceria_handle *handle, ceria_error *error);

/* eviction.c */

bool ceria__track_placed(ceria__group *group, ceria_view buffer, bool is_new);

/* This rank's vote. */
bool ceria__wants_eviction(ceria__group *group);

/* All ranks call it at one place in the program. */
void ceria__evict_copies(ceria__group *group);

/* recent_jobs.c */

/* Takes over the parts, if there are any. */
void ceria__remember_job(ceria__group *group, ceria_handle job, ceria__rank_set runners, bool is_repeated,
                         ceria__handles *parts);

/* Finds a recent job, and adds its age to the hash. A job that is too old counts as running on all ranks. */
ceria__recent_job ceria__recall_job(ceria__group *group, ceria_handle job);

bool ceria__cancel_parts(ceria_layer *layer, ceria_handle job);

/* replays.c */

ceria_status ceria__replay_in_group(ceria_layer *layer, const ceria_replay_request *request,
                                    const ceria_replay_options *options, ceria_handle *handle,
                                    ceria_error *error);

/* waits.c */

/* For a rank that cannot go on with the program: makes the next checkpoint fail on all ranks. */
ceria_status ceria__abort_rank(ceria__group *group, ceria_error *error);

/* Refuses a call from another thread, or once the group is broken. */
ceria_status ceria__check_caller(const ceria__group *group, ceria_error *error);

/* Counts a job, and spawns a checkpoint every so often. With `may_block`, a rank that is ahead then waits. */
void ceria__throttle(ceria__group *group, bool may_block);

/* Compares the programs, and waits for this rank's jobs. Fails if the ranks have diverged or the time runs
 * out. */
ceria_status ceria__synchronize(ceria__group *group, ceria__call_kind kind, double seconds,
                                ceria_error *error);

ceria_status ceria__wait_in_group(ceria_layer *layer, const ceria_handle *job, double seconds,
                                  ceria_error *error);
void *ceria__acquire_in_group(ceria_layer *layer, ceria_view view, ceria_error *error);

#endif
