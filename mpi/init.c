/* Opening and closing a group, and the layer's table of functions. */
#include "group.h"

#include <ceria/machine.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { JOBS_PER_CHECKPOINT = 1024 };

static ceria_status spawn_in_group(ceria_layer *layer, const ceria_job *job, bool may_block,
                                   ceria_handle *handle, ceria_error *error) {
    ceria__group *const group = ceria__group_of(layer);
    const ceria_status status = ceria__distribute(group, job, NULL, handle, error);
    if (status == CERIA_OK)
        ceria__throttle(group, may_block);
    else
        *handle = (ceria_handle){0, 0};
    return status;
}

static void track_buffer(ceria_layer *layer, ceria_view buffer, bool is_new) {
    ceria__group *const group = ceria__group_of(layer);
    const ceria_distribution distribution = ceria_distribution_of(buffer);
    ceria__count_call(group, CERIA__BUFFER_CALL);
    ceria__hash_view(group, &buffer, &distribution);
    ceria__hash(group, distribution.block_bytes);
    ceria__hash(group, distribution.first_rank);
    const ceria_area area = ceria__view_area(buffer);
    if (!ceria_invalidate_copies(group->directory, &area) || !ceria__track_placed(group, buffer, is_new))
        ceria__abort_rank(group, NULL);
}

/* A replay's jobs are ordinary ones, which do not keep the graph's buffers alive. */
static void free_graph_in_group(ceria_layer *layer, ceria_graph *graph) {
    ceria__group *const group = ceria__group_of(layer);
    ceria__synchronize(group, CERIA__FREE_GRAPH_CALL, -1, NULL);
    ceria_free_graph(group->scheduler, graph);
}

static void poll_group(ceria_layer *layer) {
    ceria__poll_when_idle(&ceria__group_of(layer)->progress);
}

static bool stop_polling_group(ceria_layer *layer) {
    return ceria__stop_polling(&ceria__group_of(layer)->progress);
}

static void destroy(ceria__group *group) {
    for (size_t i = 0; i < CERIA__RECENT_JOBS; i++)
        free(group->recent[i].parts.list);
    ceria_free_directory(group->directory);
    ceria__free_combiners(group);
    free(group->missing.list);
    free(group->waits.list);
    free(group->parts.list);
    free(group->partitions);
    free(group->peers);
    free(group->eviction.buffers);
    free(group);
}

/* The last collective call. Returns false if MPI was lost before. */
static bool leave(ceria__group *group) {
    ceria__progress *const progress = &group->progress;
    group->spawner = pthread_self();
    ceria__synchronize(group, CERIA__CLOSE_CALL, -1, NULL);
    ceria__await_operation(progress, NULL);
    const bool has_diverged = atomic_load(&progress->has_diverged);
    if (has_diverged) { /* the others may need this rank to throw their messages away until they are done */
        ceria__agree(group, &(int){0}, 0, NULL, NULL);
        ceria__await_operation(progress, NULL);
    }
    group->has_left = true;
    if (atomic_load(&progress->is_lost))
        return false;
    ceria__leave_mpi(progress);
    if (!has_diverged) /* or a stray message could reach the next communicator to get its number */
        MPI_Comm_free(&progress->messages);
    MPI_Comm_free(&group->checks);
    MPI_Comm_free(&group->collectives);
    MPI_Type_free(&group->failure_info_type);
    MPI_Op_free(&group->failure_info_op);
    return true;
}

/* Runs if the program calls MPI_Finalize with the scheduler open. Without it, other ranks could wait for this
 * one for ever, and its threads would go on calling MPI. */
static int leave_before_finalizing(MPI_Comm self, int key, void *value, void *unused) {
    (void)self, (void)key, (void)unused;
    ceria__group *const group = value;
    if (!group->has_left && ceria_enter_layer(group->scheduler)) {
        leave(group);
        ceria_leave_layer();
    }
    return MPI_SUCCESS;
}

static void close_group(ceria_layer *layer) {
    ceria__group *const group = ceria__group_of(layer);
    const bool has_mpi = !group->has_left;
    /* After an MPI failure, MPI_Finalize would wait for the other ranks. Exiting without it makes the
     * launcher end them. */
    const bool ends_mpi = has_mpi && leave(group) && group->ends_mpi;
    if (has_mpi) {
        MPI_Comm_delete_attr(MPI_COMM_SELF, group->finalize_key);
        MPI_Comm_free_keyval(&group->finalize_key);
    }
    ceria_close(group->scheduler);
    ceria__stop_progress(&group->progress);
    destroy(group);
    if (ends_mpi)
        MPI_Finalize();
}

/* The most other ranks that may use any one of this rank's cores. */
static unsigned count_neighbours(MPI_Comm communicator) {
    int users[CPU_SETSIZE] = {0}, most = 1;
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        CPU_ZERO(&cores);
    for (int core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &cores) != 0;
    MPI_Comm machine;
    if (MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine) != MPI_SUCCESS)
        return 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    MPI_Comm_free(&machine);
    for (int core = 0; core < CPU_SETSIZE; core++)
        most = CPU_ISSET(core, &cores) && users[core] > most ? users[core] : most;
    return (unsigned)most - 1;
}

static ceria_status start_mpi(MPI_Comm communicator, bool *has_started, ceria_error *error) {
    int is_running = 0, has_ended = 0, level, is_inter = 0;
    MPI_Initialized(&is_running);
    MPI_Finalized(&has_ended);
    if (has_ended)
        return ceria_set_error(error, CERIA_INVALID, "MPI has been finalized, and cannot start again");
    if (!is_running && MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level) != MPI_SUCCESS)
        return ceria_set_error(error, CERIA_SYSTEM_ERROR, "MPI could not be started");
    *has_started = !is_running;
    if (communicator == MPI_COMM_NULL || MPI_Comm_test_inter(communicator, &is_inter) != MPI_SUCCESS ||
        is_inter)
        return ceria_set_error(error, CERIA_INVALID,
                               "the communicator must be an intracommunicator that includes this rank");
    return CERIA_OK;
}

static ceria_status check_thread_level(ceria_error *error) {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (level >= MPI_THREAD_MULTIPLE)
        return CERIA_OK;
    return ceria_set_error(
        error, CERIA_INVALID,
        "MPI must be started with MPI_THREAD_MULTIPLE, not %s, because Ceria's workers call it",
        level == MPI_THREAD_SERIALIZED ? "MPI_THREAD_SERIALIZED"
        : level == MPI_THREAD_FUNNELED ? "MPI_THREAD_FUNNELED"
                                       : "MPI_THREAD_SINGLE");
}

enum { MESSAGES, CHECKS, COLLECTIVES, COMMUNICATORS };

/* Calls nothing collective, so it may fail on one rank alone. */
static ceria__group *make_group(const MPI_Comm copies[COMMUNICATORS], unsigned neighbours,
                                const ceria_options *options, ceria_error *error) {
    int rank = 0, rank_count = 1;
    MPI_Comm_rank(copies[MESSAGES], &rank);
    MPI_Comm_size(copies[MESSAGES], &rank_count);
    if (check_thread_level(error) != CERIA_OK)
        return NULL;
    ceria__group *const group = calloc(1, sizeof *group);
    if (!group || !(group->peers = calloc((size_t)rank_count, sizeof *group->peers)) ||
        !(group->directory = ceria_make_directory()) ||
        !ceria__start_progress(&group->progress, copies[MESSAGES], neighbours > 0)) {
        ceria_set_error(error, CERIA_NO_MEMORY,
                        "no memory for a scheduler, or its MPI thread could not be started");
        if (group)
            destroy(group);
        return NULL;
    }
    group->layer = (ceria_layer){.rank = (size_t)rank,
                                 .rank_count = (size_t)rank_count,
                                 .neighbours = neighbours,
                                 .spawn = spawn_in_group,
                                 .replay = ceria__replay_in_group,
                                 .wait = ceria__wait_in_group,
                                 .acquire = ceria__acquire_in_group,
                                 .cancel = ceria__cancel_parts,
                                 .free_graph = free_graph_in_group,
                                 .close = close_group,
                                 .track_buffer = track_buffer,
                                 .idle = poll_group,
                                 .may_sleep = stop_polling_group};
    group->checks = copies[CHECKS];
    group->collectives = copies[COLLECTIVES];
    group->spawner = pthread_self();
    group->scheduler = ceria_open_layered(options, &group->layer, error);
    return group;
}

static void discard(ceria__group *group) {
    if (ceria_enter_layer(group->scheduler)) {
        ceria_close(group->scheduler);
        ceria_leave_layer();
    }
    ceria__stop_progress(&group->progress);
    destroy(group);
}

static int jobs_per_checkpoint(const ceria_options *options) {
    return options && options->max_pending ? (int)(options->max_pending / 4 + 1) : JOBS_PER_CHECKPOINT;
}

/* Plans depend on the instruction set and the caches, and must be the same on every rank. So all take the
 * smallest. */
static void agree_on_machine(MPI_Comm communicator) {
    static const char *const isa_names[] = {"baseline", "avx2", "avx512"};
    const ceria_machine own = *ceria_get_machine();
    const uint64_t values[] = {own.isa, own.l1_bytes, own.l2_bytes, own.l3_bytes, own.l1_ways, own.l2_ways};
    uint64_t least[6];
    if (MPI_Allreduce(values, least, 6, MPI_UINT64_T, MPI_MIN, communicator) != MPI_SUCCESS ||
        memcmp(values, least, sizeof least) == 0)
        return;
    ceria_limit_isa(isa_names[least[0]], NULL);
    ceria_set_caches(&(ceria_machine){own.isa, least[1], least[2], least[3], least[4], least[5]});
}

static ceria__group *open_group(MPI_Comm communicator, const ceria_options *options, ceria_error *error) {
    MPI_Comm copies[COMMUNICATORS];
    for (size_t i = 0; i < COMMUNICATORS; i++)
        if (MPI_Comm_dup(communicator, &copies[i]) != MPI_SUCCESS ||
            MPI_Comm_set_errhandler(copies[i], MPI_ERRORS_RETURN) != MPI_SUCCESS) {
            ceria_set_error(error, CERIA_SYSTEM_ERROR, "the communicator could not be copied");
            return NULL;
        }
    agree_on_machine(copies[CHECKS]);
    ceria_error cause = {CERIA_OK, ""};
    ceria__group *const group = make_group(copies, count_neighbours(copies[CHECKS]), options, &cause);
    int rank = 0, rank_count = 1;
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &rank_count);
    const int workers = group && group->scheduler ? (int)ceria_worker_count(group->scheduler) : 0;
    int least[] = {cause.status ? rank : rank_count, jobs_per_checkpoint(options), -workers};
    if (MPI_Allreduce(MPI_IN_PLACE, least, 3, MPI_INT, MPI_MIN, copies[CHECKS]) == MPI_SUCCESS && group &&
        least[0] == rank_count) {
        group->tag_count = ceria__count_tags();
        group->jobs_per_checkpoint = (size_t)least[1];
        group->layer.compute_units = (unsigned)-least[2];
        ceria__prepare_collectives(group);
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave_before_finalizing, &group->finalize_key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, group->finalize_key, group);
        return group;
    }
    if (least[0] == rank_count ||
        MPI_Bcast(&cause, sizeof cause, MPI_BYTE, least[0], copies[CHECKS]) != MPI_SUCCESS)
        ceria_set_error(error, CERIA_SYSTEM_ERROR, "the ranks could not reach each other");
    else
        ceria_set_error(error, cause.status, "%.1000s (rank %d)", cause.message, least[0]);
    if (group)
        discard(group);
    for (size_t i = 0; i < COMMUNICATORS; i++)
        MPI_Comm_free(&copies[i]);
    return NULL;
}

ceria_scheduler *ceria_mpi_open(MPI_Comm communicator, const ceria_options *options, ceria_error *error) {
    bool has_started = false;
    ceria__group *const group = start_mpi(communicator, &has_started, error) == CERIA_OK
                                    ? open_group(communicator, options, error)
                                    : NULL;
    if (group)
        group->ends_mpi = has_started;
    else if (has_started)
        MPI_Finalize();
    return group ? group->scheduler : NULL;
}

ceria_mpi_traffic ceria_mpi_count_traffic(ceria_scheduler *scheduler) {
    ceria_layer *const layer = ceria_enter_layer(scheduler);
    if (!layer)
        return (ceria_mpi_traffic){0};
    ceria__group *const group = ceria__group_of(layer);
    pthread_mutex_lock(&group->progress.mutex);
    const ceria_mpi_traffic traffic = group->traffic;
    pthread_mutex_unlock(&group->progress.mutex);
    ceria_leave_layer();
    return traffic;
}
