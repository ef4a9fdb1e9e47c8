/* Decides which ranks run a job, and spawns the messages that it needs.
 *
 * Invariant: in program order, a placed byte is always up to date on its home rank. A rank that runs a
 * partition first fetches the bytes that it lacks from their homes, and afterwards sends back what it
 * wrote. */
#include "group.h"

#include <limits.h>

enum {
    WORTH_OVERLAPPING = 32 << 10
}; /* bytes of a partition, below which its edges get no jobs of their own */

typedef struct plan {
    ceria__group *group;
    const ceria_job *job;
    ceria_job_info info;
    ceria_distribution distributions[CERIA_MAX_VIEWS];
    size_t sole_homes[CERIA_MAX_VIEWS]; /* of placed views that lie within one block, as most do; else
                                           SIZE_MAX */
    enum {
        BY_PARTITIONS, /* perhaps only one, which is the whole job */
        BY_SHARES,     /* every rank has its own job */
        ON_EACH_RANK   /* every rank repeats the whole */
    } strategy;
    bool has_placed_views, has_one_partition_a_rank, has_received, accumulates;
    bool has_partial_results; /* its accumulators have been replaced by this rank's rows */
    ceria__rank_set runners;
} plan;

static size_t home_of(const plan *self, size_t view, size_t block) {
    const size_t turn = self->distributions[view].first_rank + block,
                 rank_count = self->group->layer.rank_count;
    return turn < rank_count ? turn : turn % rank_count;
}

static bool is_placed(const plan *self, size_t view) {
    const ceria_view *const bytes = &self->info.views[view].view;
    return self->distributions[view].block_bytes && bytes->rows && bytes->row_bytes;
}

static bool is_shared_out(const plan *self, size_t view) {
    return self->info.views[view].flags & CERIA_OWN_SHARE;
}

static bool is_accumulator(const plan *self, size_t view) {
    return self->info.views[view].flags & CERIA_ACCUMULATES;
}

/* ---- Choosing the ranks ---- */

static bool add_partition(ceria__group *group, ceria__partition partition) {
    return CERIA_APPEND(group->partitions, group->partition_count, group->partition_capacity, partition);
}

/* Returns the view that decides where the job runs: its first placed output, or else a placed input. An input
 * is used only if that divides the work; otherwise it is cheaper to repeat the job on each rank than to
 * broadcast its outputs. An accumulator comes last, so that the work goes to the data. */
static size_t find_leader(const plan *self) {
    const ceria_job_info *const info = &self->info;
    size_t accumulator = CERIA_MAX_VIEWS;
    bool has_outputs = false;
    for (size_t view = info->in_count; view < info->view_count; view++) {
        if (is_placed(self, view) && !is_accumulator(self, view))
            return view;
        accumulator = is_placed(self, view) ? view : accumulator;
        has_outputs |= !is_accumulator(self, view);
    }
    for (size_t view = 0; view < info->in_count; view++)
        if (is_placed(self, view) && (info->views[view].line_pitch || !has_outputs))
            return view;
    return accumulator;
}

static bool cut_into_partitions(plan *self, size_t leader) {
    const size_t offset = self->info.views[leader].view.offset, pitch = self->info.views[leader].line_pitch;
    const size_t block_bytes = self->distributions[leader].block_bytes, lines = self->info.lines;
    if (self->sole_homes[leader] != SIZE_MAX) {
        self->runners = (ceria__rank_set){self->sole_homes[leader], 1};
        return add_partition(self->group, (ceria__partition){0, lines, self->runners.first});
    }
    const size_t first_block = offset / block_bytes;
    size_t first = 0, block;
    do {
        block = (offset + first * pitch) / block_bytes;
        const size_t end = pitch ? MIN(((block + 1) * block_bytes - offset - 1) / pitch + 1, lines) : lines;
        if (!add_partition(self->group, (ceria__partition){first, end, home_of(self, leader, block)}))
            return false;
        first = end;
    } while (first < lines);
    self->has_one_partition_a_rank = block - first_block < self->group->layer.rank_count;
    self->runners = (ceria__rank_set){home_of(self, leader, first_block),
                                      MIN(block - first_block + 1, self->group->layer.rank_count)};
    return true;
}

static bool choose_ranks(plan *self) {
    ceria__group *const group = self->group;
    const size_t leader =
        self->strategy == BY_PARTITIONS && group->layer.rank_count > 1 ? find_leader(self) : CERIA_MAX_VIEWS;
    group->partition_count = 0;
    if (leader < CERIA_MAX_VIEWS)
        return cut_into_partitions(self, leader);
    self->strategy = self->strategy == BY_SHARES ? BY_SHARES : ON_EACH_RANK;
    self->runners = (ceria__rank_set){0, group->layer.rank_count};
    for (size_t rank = 0;
         (self->has_placed_views || self->strategy == BY_SHARES) && rank < group->layer.rank_count; rank++)
        if (!add_partition(group, (ceria__partition){0, self->info.lines, rank}))
            return false;
    return true;
}

static ceria_view view_for(const plan *self, size_t view, const ceria__partition *partition) {
    const ceria_view whole = self->info.views[view].view;
    if (self->strategy != BY_SHARES)
        return ceria_partition_view(&self->info, view, partition->first, partition->end);
    const ceria_rows share = ceria_even_share(whole.rows, partition->rank, self->group->layer.rank_count);
    const size_t halo = view < self->info.in_count && share.count ? self->info.views[view].halo : 0;
    const size_t first = share.first - MIN(share.first, halo);
    const size_t end = MIN(share.first + share.count + halo, whole.rows);
    return is_shared_out(self, view) ? ceria_tile(whole, 0, first, whole.row_bytes, end - first) : whole;
}

/* ---- Messages ---- */

static bool move_block(plan *self, size_t view, const ceria_area *area, size_t block, size_t runner,
                       bool is_fetch) {
    ceria__group *const group = self->group;
    const size_t home = home_of(self, view, block), block_bytes = self->distributions[view].block_bytes;
    const size_t begin = (uintptr_t)self->distributions[view].data + block * block_bytes;
    ceria_area pieces[CERIA_MAX_PIECES];
    const size_t count = home == runner ? 0 : ceria_clip_area(area, begin, begin + block_bytes, pieces);
    group->missing.count = 0;
    for (size_t i = 0; i < count; i++) /* what was just written is held by nobody, so it is all missing */
        if (!ceria_record_fetch(group->directory, runner, &pieces[i], &group->missing))
            return false;
    if (!group->missing.count)
        return true;
    self->has_received |= runner == group->layer.rank;
    for (size_t i = 0; runner == group->layer.rank && i < group->missing.count; i++)
        group->eviction.bytes_taken += group->missing.list[i].width * group->missing.list[i].rows;
    return ceria__spawn_message(group,
                                &(ceria__message_spec){.from = is_fetch ? home : runner,
                                                       .to = is_fetch ? runner : home,
                                                       .buffer = self->info.views[view].view,
                                                       .pieces = pieces,
                                                       .piece_count = count,
                                                       .contents = &group->missing},
                                NULL);
}

/* Visits the blocks that this rank sends or receives. */
static bool move_area(plan *self, size_t view, const ceria_area *area, size_t runner, bool is_fetch) {
    const size_t rank = self->group->layer.rank, rank_count = self->group->layer.rank_count;
    const size_t base = (uintptr_t)self->distributions[view].data,
                 block_bytes = self->distributions[view].block_bytes;
    const bool is_own = runner == rank;
    size_t block = (area->begin - base) / block_bytes;
    block += is_own ? 0 : (rank + rank_count - home_of(self, view, block)) % rank_count;
    for (; area->width && base + block * block_bytes < ceria_area_end(area); block += is_own ? 1 : rank_count)
        if (!move_block(self, view, area, block, runner, is_fetch))
            return false;
    return true;
}

/* Sends a placed view from its home ranks to the ranks that run the job, or back. */
static bool move_view(plan *self, size_t view, bool is_fetch) {
    const ceria__group *const group = self->group;
    const size_t rank = group->layer.rank, home = self->sole_homes[view];
    if (home != SIZE_MAX && group->partition_count == 1 &&
        (home == rank) == (group->partitions->rank == rank))
        return true; /* this rank is at both ends, or at neither */
    for (const ceria__partition *partition = group->partitions;
         partition < group->partitions + group->partition_count; partition++) {
        ceria_area area = ceria__view_area(view_for(self, view, partition));
        if (is_fetch) /* the rows between a box's planes come along, so that it is one message */
            area.plane_rows = 0;
        for (size_t z = 0; z < ceria_area_planes(&area); z++) {
            const ceria_area plane = ceria_area_plane(&area, z);
            if (!move_area(self, view, &plane, partition->rank, is_fetch))
                return false;
        }
    }
    return true;
}

static bool fetch_views(plan *self) {
    for (size_t view = 0; view < self->info.view_count; view++)
        if (is_placed(self, view) &&
            (view < self->info.in_count || !(self->info.views[view].flags & CERIA_OVERWRITES)) &&
            !move_view(self, view, true))
            return false;
    return true;
}

static bool send_to_all(ceria__group *group, ceria_view buffer, ceria_area area, size_t from) {
    const size_t rank = group->layer.rank;
    ceria__message_spec spec = {.from = from,
                                .buffer = buffer,
                                .pieces = &area,
                                .piece_count = 1,
                                .contents = &(ceria_area_list){&area, 1, 1}};
    for (spec.to = 0; spec.to < group->layer.rank_count; spec.to++)
        if ((from == rank) != (spec.to == rank) && !ceria__spawn_message(group, &spec, NULL))
            return false;
    return true;
}

/* For an output that every rank has. */
static bool broadcast_output(plan *self, size_t view, ceria_handle writer) {
    ceria__group *const group = self->group;
    const size_t rank_count = group->layer.rank_count;
    const ceria_job_info *const info = &self->info;
    const ceria_view whole = info->views[view].view;
    if (self->strategy == BY_SHARES && whole.rows > 1 && whole.rows <= INT_MAX) {
        for (size_t i = 0; i < rank_count; i++) {
            const ceria_rows share = ceria_even_share(whole.rows, i, rank_count);
            group->partitions[i] = (ceria__partition){share.first, share.first + share.count, i};
        }
        return ceria__spawn_gather(group, writer, whole, whole.row_bytes, whole.pitch);
    }
    if (self->has_one_partition_a_rank && group->partition_count > 1 && info->lines <= INT_MAX) {
        const ceria_area line = ceria__view_area(ceria_partition_view(info, view, 0, 1));
        const size_t pitch = info->views[view].line_pitch;
        if (line.rows == 1)
            return ceria__spawn_gather(
                group, writer, (ceria_view){whole.buffer, whole.offset, line.width, info->lines, pitch},
                line.width, pitch);
    }
    for (const ceria__partition *partition = group->partitions;
         partition < group->partitions + group->partition_count; partition++) {
        const ceria_area area = ceria__view_area(view_for(self, view, partition));
        for (size_t z = 0; area.width && z < ceria_area_planes(&area); z++)
            if (!send_to_all(group, whole, ceria_area_plane(&area, z), partition->rank))
                return false;
    }
    return true;
}

static bool return_outputs(plan *self, ceria_handle writer) {
    const ceria_job_info *const info = &self->info;
    for (size_t view = info->in_count; view < info->view_count; view++) {
        if (self->has_partial_results && is_accumulator(self, view))
            continue;
        if (is_placed(self, view)) {
            const ceria_area written = ceria__view_area(
                self->strategy == BY_SHARES ? info->views[view].view
                                            : ceria_partition_view(info, view, 0, info->lines));
            if (!ceria_invalidate_copies(self->group->directory, &written) || !move_view(self, view, false))
                return false;
        } else if ((self->strategy == BY_PARTITIONS ||
                    (self->strategy == BY_SHARES && is_shared_out(self, view))) &&
                   !broadcast_output(self, view, writer)) {
            return false;
        }
    }
    return true;
}

static bool is_among(const ceria__group *group, ceria__rank_set ranks) {
    const size_t rank = group->layer.rank;
    return rank + (rank < ranks.first ? group->layer.rank_count : 0) - ranks.first < ranks.count;
}

/* Implements wait_for: each rank that ran part of the earlier job sends an empty message to each rank that
 * runs part of this one. */
static bool follow(plan *self, ceria_handle earlier) {
    ceria__group *const group = self->group;
    const size_t rank = group->layer.rank, rank_count = group->layer.rank_count;
    const ceria__recent_job past = ceria__recall_job(group, earlier);
    for (size_t i = 0; !past.is_repeated && is_among(group, past.runners) && i < self->runners.count; i++) {
        const ceria__message_spec spec = {
            .from = rank, .to = (self->runners.first + i) % rank_count, .after = &earlier};
        if (spec.to != rank && !ceria__spawn_message(group, &spec, NULL))
            return false;
    }
    for (size_t i = 0; !past.is_repeated && is_among(group, self->runners) && i < past.runners.count; i++) {
        const ceria__message_spec spec = {.from = (past.runners.first + i) % rank_count, .to = rank};
        ceria_handle arrival;
        if (spec.from != rank &&
            !(ceria__spawn_message(group, &spec, &arrival) && ceria__append_handle(&group->waits, arrival)))
            return false;
    }
    return ceria__append_handle(&group->waits, earlier);
}

/* ---- This rank's part ---- */

static bool spawn_lines(ceria__group *group, const ceria_job *job, size_t first, size_t end) {
    ceria_handle part;
    return first == end ||
           (ceria_spawn_here(group->scheduler, job, (ceria_spawn_mode){.first_line = first, .end_line = end},
                             &part, &group->divergence) == CERIA_OK &&
            ceria__append_handle(&group->parts, part));
}

/* The lines that need another rank's halo get jobs of their own, so that the rest runs while that travels. */
static bool spawn_partition(const plan *self, const ceria_job *job, const ceria__partition *partition) {
    size_t halo = 0, line_bytes = 0;
    for (size_t view = 0; view < self->info.in_count; view++)
        if (is_placed(self, view) && self->info.views[view].halo > halo) {
            halo = self->info.views[view].halo;
            line_bytes = self->info.views[view].line_bytes;
        }
    const size_t lines = partition->end - partition->first;
    if (!self->has_received || lines <= 2 * halo || lines * line_bytes < WORTH_OVERLAPPING)
        halo = 0;
    const size_t first = partition->first ? partition->first + halo : 0;
    const size_t end = partition->end < self->info.lines ? partition->end - halo : partition->end;
    return spawn_lines(self->group, job, partition->first, first) &&
           spawn_lines(self->group, job, end, partition->end) && spawn_lines(self->group, job, first, end);
}

static bool spawn_own_part(const plan *self, ceria_handle *handle) {
    ceria__group *const group = self->group;
    const size_t rank = group->layer.rank;
    if (self->info.task == &ceria_exchange)
        return ceria__spawn_exchange(group, self->job, handle);
    if (!is_among(group, self->runners))
        return (*handle = ceria_ended_handle(group->scheduler)).id != 0;
    ceria_job job = *self->job;
    job.wait_for = group->waits.list;
    job.wait_count = (unsigned)group->waits.count;
    for (size_t view = 0; self->strategy == BY_SHARES && view < self->info.view_count; view++)
        *(view < self->info.in_count ? &job.in[view] : &job.out[view - self->info.in_count]) =
            view_for(self, view, &group->partitions[rank]);
    if (self->strategy != BY_PARTITIONS || group->partition_count == 1)
        return ceria_spawn_here(group->scheduler, &job, (ceria_spawn_mode){0}, handle, &group->divergence) ==
               CERIA_OK;

    job.done = NULL;
    for (const ceria__partition *partition = group->partitions;
         partition < group->partitions + group->partition_count; partition++)
        if (partition->rank == rank && !spawn_partition(self, &job, partition))
            return false;
    if (group->parts.count != 1 || self->job->done)
        return ceria__spawn_async_join(group, &group->parts, self->job, NULL, handle);
    *handle = group->parts.list[--group->parts.count];
    return true;
}

/* ---- Checking and hashing ---- */

static ceria_status refuse(const plan *self, const char *reason, ceria_error *error) {
    return ceria_set_error(error, CERIA_INVALID, "task \"%s\": %s", self->info.task->name, reason);
}

static bool is_byte_range(const ceria_view *view) {
    return ceria__view_area(*view).rows == 1;
}

static size_t find_sole_home(const plan *self, size_t view) {
    const ceria_view *const bytes = &self->info.views[view].view;
    const size_t block_bytes = self->distributions[view].block_bytes, block = bytes->offset / block_bytes;
    const size_t end =
        bytes->offset + (bytes->rows - 1) * ceria_view_dimensions(*bytes).pitch + bytes->row_bytes;
    return end <= (block + 1) * block_bytes ? home_of(self, view, block) : SIZE_MAX;
}

static ceria_status analyse_views(plan *self, ceria_error *error) {
    const ceria_job_info *const info = &self->info;
    bool has_whole_placed_output = false;
    for (size_t view = 0; view < info->view_count; view++) {
        self->distributions[view] = ceria_distribution_of(info->views[view].view);
        self->has_placed_views |= is_placed(self, view);
        self->sole_homes[view] = is_placed(self, view) ? find_sole_home(self, view) : SIZE_MAX;
        self->strategy = is_shared_out(self, view) ? BY_SHARES : self->strategy;
        self->accumulates |= is_accumulator(self, view);
        has_whole_placed_output |= view >= info->in_count && is_placed(self, view) &&
                                   !is_shared_out(self, view) && !is_accumulator(self, view);
    }
    if (self->strategy == BY_SHARES && has_whole_placed_output)
        return refuse(
            self, "a task with an OWN_SHARE view can write other outputs only in buffers that every rank has",
            error);
    const ceria_view *const from = self->job->in, *const to = self->job->out;
    const size_t bytes = from->rows * from->row_bytes;
    if (info->task == &ceria_exchange &&
        (self->has_placed_views || !is_byte_range(from) || !is_byte_range(to) ||
         bytes != to->rows * to->row_bytes || bytes % self->group->layer.rank_count))
        return refuse(self,
                      "the input and the output must be byte ranges of the same size, in buffers that every "
                      "rank has, and the size must be a multiple of the number of ranks",
                      error);
    return CERIA_OK;
}

/* Parameters are left out, as they may hold addresses and padding. */
static void hash_job(const plan *self) {
    ceria__group *const group = self->group;
    ceria__count_call(group, CERIA__SPAWN_CALL);
    uint64_t name = 0;
    for (const char *letter = self->info.task->name; *letter; letter++)
        name = name * 131 + (unsigned char)*letter;
    ceria__hash(group, name);
    for (size_t axis = 0; axis < 3 && self->strategy != BY_SHARES; axis++)
        ceria__hash(group, self->job->range[axis]);
    for (size_t view = 0; view < self->info.view_count; view++)
        ceria__hash_view(group, &self->info.views[view].view, &self->distributions[view]);
}

static bool carry_out(plan *self, const ceria_handle *barrier, ceria_handle *handle) {
    ceria__group *const group = self->group;
    group->waits.count = group->parts.count = 0;
    if (barrier && !ceria__append_handle(&group->waits, *barrier))
        return false;
    for (size_t i = 0; i < self->job->wait_count; i++)
        if (self->job->wait_for[i].id && !follow(self, self->job->wait_for[i]))
            return false;
    /* A job with an empty range touches only accumulators, but a rank's share may be empty by itself. */
    const bool moves_bytes = !self->info.is_empty || self->strategy == BY_SHARES || self->accumulates;
    if ((moves_bytes && !fetch_views(self)) || !spawn_own_part(self, handle))
        return false;
    ceria__remember_job(group, *handle, self->runners, self->strategy == ON_EACH_RANK, &group->parts);
    return !moves_bytes || return_outputs(self, *handle);
}

/* The job's handle is then that of a join, which follows the jobs that combine the ranks' results too. */
static bool combine_results(ceria__group *group, const ceria_job *whole,
                            const ceria__partial_results *results, ceria_handle *handle) {
    ceria_handle steps[1 + CERIA_MAX_OUTPUTS] = {*handle};
    for (size_t i = 0; i < results->count; i++) {
        ceria_job job;
        if (!ceria__gather_partial_result(group, &results->list[i], steps[0], &job) ||
            ceria__distribute(group, &job, NULL, &steps[1 + i], NULL) != CERIA_OK)
            return false;
    }
    group->parts.count = 0;
    for (size_t i = 0; i <= results->count; i++)
        if (!ceria__append_handle(&group->parts, steps[i]))
            return false;
    if (!ceria__spawn_async_join(group, &group->parts, whole, NULL, handle))
        return false;
    ceria__remember_job(group, *handle, (ceria__rank_set){0, group->layer.rank_count}, false, &group->parts);
    return true;
}

static bool carry_out_with_partial_results(plan *self, const ceria_handle *barrier, ceria_handle *handle) {
    const ceria_job *const whole = self->job;
    ceria_job own = *whole;
    own.done = NULL;
    ceria__partial_results results = {0};
    bool is_spawned = ceria__begin_partial_results(self->group, self->info.task, &own, &results);
    for (size_t i = 0; i < results.count; i++) {
        const size_t view = self->info.in_count + results.list[i].output;
        self->info.views[view].view = own.out[results.list[i].output];
        self->distributions[view].block_bytes = 0;
    }
    self->job = &own;
    self->has_partial_results = true;
    is_spawned = is_spawned && carry_out(self, barrier, handle) &&
                 combine_results(self->group, whole, &results, handle);
    self->job = whole;
    for (size_t i = 0; i < results.count; i++)
        ceria_free(self->group->scheduler, results.list[i].rows);
    return is_spawned;
}

ceria_status ceria__distribute(ceria__group *group, const ceria_job *job, const ceria_handle *barrier,
                               ceria_handle *handle, ceria_error *error) {
    plan self;
    self.group = group;
    self.job = job;
    self.strategy = BY_PARTITIONS;
    self.has_placed_views = self.has_one_partition_a_rank = self.has_received = false;
    self.accumulates = self.has_partial_results = false;
    ceria_status status = ceria__check_caller(group, error);
    if (status || (status = ceria_describe_job(group->scheduler, job, &self.info, error)) ||
        (status = analyse_views(&self, error)))
        return status;
    hash_job(&self);
    if (!choose_ranks(&self))
        return ceria__abort_rank(group, error);
    const bool is_shared = self.strategy != ON_EACH_RANK && group->partition_count > 1;
    return (self.accumulates && is_shared ? carry_out_with_partial_results : carry_out)(&self, barrier,
                                                                                        handle)
               ? CERIA_OK
               : ceria__abort_rank(group, error);
}
