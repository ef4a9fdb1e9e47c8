/* Decides which ranks run a job, and derives the messages around it.
 *
 * Invariant: in the order of the program, a placed byte is always right on the rank where it lives. A rank
 * that runs a strip first fetches what it lacks from there, and afterwards sends back what it wrote. */
#include "group.h"

#include "base/counts.h"
#include "base/memory.h"

#include <limits.h>

enum { WORTH_OVERLAPPING = 32 << 10 }; /* bytes of a strip, below which its edges get no jobs of their own */

typedef struct plan {
    ceria__group *group;
    const ceria_job *job;
    ceria_outline outline;
    ceria_placing placings[CERIA_MAX_VIEWS];
    size_t sole_homes[CERIA_MAX_VIEWS]; /* of placed views that lie within one block, as most do; else
                                           SIZE_MAX */
    enum {
        BY_STRIPS,   /* perhaps only one, which is the whole job */
        BY_SHARES,   /* every rank has its own job */
        ON_EACH_RANK /* every rank repeats the whole */
    } way;
    bool has_placed_views, has_one_strip_a_rank, has_received;
    ceria__crowd runners;
} plan;

static size_t home_of(const plan *self, size_t view, size_t block) {
    const size_t turn = self->placings[view].first_rank + block, rank_count = self->group->layer.rank_count;
    return turn < rank_count ? turn : turn % rank_count;
}

static bool is_placed(const plan *self, size_t view) {
    const ceria_view *const bytes = &self->outline.views[view].view;
    return self->placings[view].block_bytes && bytes->rows && bytes->row_bytes;
}

static bool is_shared_out(const plan *self, size_t view) {
    return self->outline.views[view].flags & CERIA_OWN_SHARE;
}

/* ---- Choosing the ranks ---- */

static bool add_strip(ceria__group *group, ceria__strip strip) {
    ceria__strip *const strips =
        ceria__grow(group->strips, group->strip_count, &group->strip_capacity, sizeof strip);
    if (strips)
        (group->strips = strips)[group->strip_count++] = strip;
    return strips != NULL;
}

/* The view that the job follows: its first placed output, or else an input. Repeating the job is better than
 * running it at an input's and sending all outputs to everyone, unless that shares out the work. */
static size_t find_leader(const plan *self) {
    const ceria_outline *const outline = &self->outline;
    for (size_t view = outline->in_count; view < outline->view_count; view++)
        if (is_placed(self, view))
            return view;
    for (size_t view = 0; view < outline->in_count; view++)
        if (is_placed(self, view) &&
            (outline->views[view].line_pitch || outline->in_count == outline->view_count))
            return view;
    return CERIA_MAX_VIEWS;
}

static bool cut_into_strips(plan *self, size_t leader) {
    const size_t offset = self->outline.views[leader].view.offset,
                 pitch = self->outline.views[leader].line_pitch;
    const size_t block_bytes = self->placings[leader].block_bytes, lines = self->outline.lines;
    if (self->sole_homes[leader] != SIZE_MAX) {
        self->runners = (ceria__crowd){self->sole_homes[leader], 1};
        return add_strip(self->group, (ceria__strip){0, lines, self->runners.first});
    }
    const size_t first_block = offset / block_bytes;
    size_t first = 0, block;
    do {
        block = (offset + first * pitch) / block_bytes;
        const size_t end =
            pitch ? ceria__smaller(((block + 1) * block_bytes - offset - 1) / pitch + 1, lines) : lines;
        if (!add_strip(self->group, (ceria__strip){first, end, home_of(self, leader, block)}))
            return false;
        first = end;
    } while (first < lines);
    self->has_one_strip_a_rank = block - first_block < self->group->layer.rank_count;
    self->runners = (ceria__crowd){home_of(self, leader, first_block),
                                   ceria__smaller(block - first_block + 1, self->group->layer.rank_count)};
    return true;
}

static bool choose_ranks(plan *self) {
    ceria__group *const group = self->group;
    const size_t leader =
        self->way == BY_STRIPS && group->layer.rank_count > 1 ? find_leader(self) : CERIA_MAX_VIEWS;
    group->strip_count = 0;
    if (leader < CERIA_MAX_VIEWS)
        return cut_into_strips(self, leader);
    self->way = self->way == BY_SHARES ? BY_SHARES : ON_EACH_RANK;
    self->runners = (ceria__crowd){0, group->layer.rank_count};
    for (size_t rank = 0;
         (self->has_placed_views || self->way == BY_SHARES) && rank < group->layer.rank_count; rank++)
        if (!add_strip(group, (ceria__strip){0, self->outline.lines, rank}))
            return false;
    return true;
}

static ceria_view view_for(const plan *self, size_t view, const ceria__strip *strip) {
    const ceria_view whole = self->outline.views[view].view;
    if (self->way != BY_SHARES)
        return ceria_strip_view(&self->outline, view, strip->first, strip->end);
    const ceria_rows share = ceria_even_share(whole.rows, strip->rank, self->group->layer.rank_count);
    const size_t halo = view < self->outline.in_count && share.count ? self->outline.views[view].halo : 0;
    const size_t first = share.first - ceria__smaller(share.first, halo);
    const size_t end = ceria__smaller(share.first + share.count + halo, whole.rows);
    return is_shared_out(self, view) ? ceria_tile(whole, 0, first, whole.row_bytes, end - first) : whole;
}

/* ---- Messages ---- */

static bool move_block(plan *self, size_t view, const ceria__area *area, size_t block, size_t runner,
                       bool is_fetch) {
    ceria__group *const group = self->group;
    const size_t home = home_of(self, view, block), block_bytes = self->placings[view].block_bytes;
    const size_t begin = (uintptr_t)self->placings[view].data + block * block_bytes;
    ceria__area pieces[CERIA__MAX_PIECES];
    const size_t count = home == runner ? 0 : ceria__clip_area(area, begin, begin + block_bytes, pieces);
    group->missing.count = 0;
    for (size_t i = 0; i < count; i++) /* what was just written is held by nobody, so it is all missing */
        if (!ceria__supply(&group->holdings, runner, &pieces[i], &group->missing))
            return false;
    if (!group->missing.count)
        return true;
    self->has_received |= runner == group->layer.rank;
    for (size_t i = 0; runner == group->layer.rank && i < group->missing.count; i++)
        group->eviction.bytes_taken += group->missing.list[i].width * group->missing.list[i].rows;
    return ceria__spawn_message(group,
                                &(ceria__parcel){.from = is_fetch ? home : runner,
                                                 .to = is_fetch ? runner : home,
                                                 .buffer = self->outline.views[view].view,
                                                 .pieces = pieces,
                                                 .piece_count = count,
                                                 .contents = &group->missing},
                                NULL);
}

/* Takes a placed view from the ranks where it lives to those that run the job, or back. */
static bool move_view(plan *self, size_t view, bool is_fetch) {
    const ceria__group *const group = self->group;
    const size_t rank = group->layer.rank, rank_count = group->layer.rank_count;
    const size_t home = self->sole_homes[view];
    if (home != SIZE_MAX && group->strip_count == 1 && (home == rank) == (group->strips->rank == rank))
        return true; /* this rank is at both ends, or at neither */
    const size_t base = (uintptr_t)self->placings[view].data, block_bytes = self->placings[view].block_bytes;
    for (const ceria__strip *strip = group->strips; strip < group->strips + group->strip_count; strip++) {
        const ceria__area area = ceria__view_area(view_for(self, view, strip));
        const bool is_own = strip->rank == rank;
        size_t block = (area.begin - base) / block_bytes;
        block += is_own ? 0 : (rank + rank_count - home_of(self, view, block)) % rank_count;
        for (; area.width && base + block * block_bytes < ceria__area_end(&area);
             block += is_own ? 1 : rank_count)
            if (!move_block(self, view, &area, block, strip->rank, is_fetch))
                return false;
    }
    return true;
}

static bool fetch_views(plan *self) {
    for (size_t view = 0; view < self->outline.view_count; view++)
        if (is_placed(self, view) &&
            (view < self->outline.in_count || !(self->outline.views[view].flags & CERIA_OVERWRITES)) &&
            !move_view(self, view, true))
            return false;
    return true;
}

/* For an output that every rank has. */
static bool tell_everyone(plan *self, size_t view, ceria_handle writer) {
    ceria__group *const group = self->group;
    const size_t rank = group->layer.rank, rank_count = group->layer.rank_count;
    const ceria_outline *const outline = &self->outline;
    const ceria_view whole = outline->views[view].view;
    if (self->way == BY_SHARES && whole.rows > 1 && whole.rows <= INT_MAX) {
        for (size_t i = 0; i < rank_count; i++) {
            const ceria_rows share = ceria_even_share(whole.rows, i, rank_count);
            group->strips[i] = (ceria__strip){share.first, share.first + share.count, i};
        }
        return ceria__spawn_gather(group, writer, whole, whole.row_bytes, whole.pitch);
    }
    if (self->has_one_strip_a_rank && group->strip_count > 1 && outline->lines <= INT_MAX)
        return ceria__spawn_gather(group, writer, ceria_strip_view(outline, view, 0, outline->lines),
                                   ceria_strip_view(outline, view, 0, 1).row_bytes,
                                   outline->views[view].line_pitch);
    for (const ceria__strip *strip = group->strips; strip < group->strips + group->strip_count; strip++) {
        ceria__area area = ceria__view_area(view_for(self, view, strip));
        ceria__parcel parcel = {.from = strip->rank,
                                .buffer = self->outline.views[view].view,
                                .pieces = &area,
                                .piece_count = 1,
                                .contents = &(ceria__areas){&area, 1, 1}};
        for (parcel.to = 0; area.width && parcel.to < rank_count; parcel.to++)
            if ((parcel.from == rank) != (parcel.to == rank) && !ceria__spawn_message(group, &parcel, NULL))
                return false;
    }
    return true;
}

static bool return_outputs(plan *self, ceria_handle writer) {
    const ceria_outline *const outline = &self->outline;
    for (size_t view = outline->in_count; view < outline->view_count; view++) {
        if (is_placed(self, view)) {
            const ceria__area written =
                ceria__view_area(self->way == BY_SHARES ? outline->views[view].view
                                                        : ceria_strip_view(outline, view, 0, outline->lines));
            if (!ceria__outdate(&self->group->holdings, &written) || !move_view(self, view, false))
                return false;
        } else if ((self->way == BY_STRIPS || (self->way == BY_SHARES && is_shared_out(self, view))) &&
                   !tell_everyone(self, view, writer)) {
            return false;
        }
    }
    return true;
}

static bool is_among(const ceria__group *group, ceria__crowd crowd) {
    const size_t rank = group->layer.rank;
    return rank + (rank < crowd.first ? group->layer.rank_count : 0) - crowd.first < crowd.count;
}

/* An empty message from each rank that has part of the earlier job to each that has part of this one. */
static bool follow(plan *self, ceria_handle earlier) {
    ceria__group *const group = self->group;
    const size_t rank = group->layer.rank, rank_count = group->layer.rank_count;
    const ceria__recent_job past = ceria__recall_job(group, earlier);
    for (size_t i = 0; !past.is_repeated && is_among(group, past.runners) && i < self->runners.count; i++) {
        const ceria__parcel parcel = {
            .from = rank, .to = (self->runners.first + i) % rank_count, .after = &earlier};
        if (parcel.to != rank && !ceria__spawn_message(group, &parcel, NULL))
            return false;
    }
    for (size_t i = 0; !past.is_repeated && is_among(group, self->runners) && i < past.runners.count; i++) {
        const ceria__parcel parcel = {.from = (past.runners.first + i) % rank_count, .to = rank};
        ceria_handle arrival;
        if (parcel.from != rank &&
            !(ceria__spawn_message(group, &parcel, &arrival) && ceria__append_handle(&group->waits, arrival)))
            return false;
    }
    return ceria__append_handle(&group->waits, earlier);
}

/* ---- This rank's part ---- */

static bool spawn_lines(ceria__group *group, const ceria_job *job, size_t first, size_t end) {
    ceria_handle part;
    return first == end ||
           (ceria_spawn_here(group->scheduler, job, (ceria_manner){.first_line = first, .end_line = end},
                             &part, &group->parting) == CERIA_OK &&
            ceria__append_handle(&group->parts, part));
}

/* The lines that need another rank's halo get jobs of their own, so that the rest runs while that travels. */
static bool spawn_strip(const plan *self, const ceria_job *job, const ceria__strip *strip) {
    size_t halo = 0, line_bytes = 0;
    for (size_t view = 0; view < self->outline.in_count; view++)
        if (is_placed(self, view) && self->outline.views[view].halo > halo) {
            halo = self->outline.views[view].halo;
            line_bytes = self->outline.views[view].line_bytes;
        }
    const size_t lines = strip->end - strip->first;
    if (!self->has_received || lines <= 2 * halo || lines * line_bytes < WORTH_OVERLAPPING)
        halo = 0;
    const size_t first = strip->first ? strip->first + halo : 0;
    const size_t end = strip->end < self->outline.lines ? strip->end - halo : strip->end;
    return spawn_lines(self->group, job, strip->first, first) &&
           spawn_lines(self->group, job, end, strip->end) && spawn_lines(self->group, job, first, end);
}

static bool spawn_own_part(const plan *self, ceria_handle *handle) {
    ceria__group *const group = self->group;
    const size_t rank = group->layer.rank;
    if (self->outline.task == &ceria_exchange)
        return ceria__spawn_exchange(group, self->job, handle);
    if (!is_among(group, self->runners))
        return (*handle = ceria_ended_handle(group->scheduler)).id != 0;
    ceria_job job = *self->job;
    job.wait_for = group->waits.list;
    job.wait_count = (unsigned)group->waits.count;
    for (size_t view = 0; self->way == BY_SHARES && view < self->outline.view_count; view++)
        *(view < self->outline.in_count ? &job.in[view] : &job.out[view - self->outline.in_count]) =
            view_for(self, view, &group->strips[rank]);
    if (self->way != BY_STRIPS || group->strip_count == 1)
        return ceria_spawn_here(group->scheduler, &job, (ceria_manner){0}, handle, &group->parting) ==
               CERIA_OK;

    job.done = NULL;
    for (const ceria__strip *strip = group->strips; strip < group->strips + group->strip_count; strip++)
        if (strip->rank == rank && !spawn_strip(self, &job, strip))
            return false;
    if (group->parts.count != 1 || self->job->done)
        return ceria__spawn_join(group, &group->parts, self->job, NULL, handle);
    *handle = group->parts.list[--group->parts.count];
    return true;
}

/* ---- Checking and hashing ---- */

static ceria_status refuse(const plan *self, const char *reason, ceria_error *error) {
    return ceria_set_error(error, CERIA_INVALID, "task \"%s\": %s", self->outline.task->name, reason);
}

static bool is_byte_range(const ceria_view *view) {
    return view->rows <= 1 || view->pitch == view->row_bytes;
}

static size_t find_sole_home(const plan *self, size_t view) {
    const ceria_view *const bytes = &self->outline.views[view].view;
    const size_t block_bytes = self->placings[view].block_bytes, block = bytes->offset / block_bytes;
    const size_t end = bytes->offset + (bytes->rows - 1) * bytes->pitch + bytes->row_bytes;
    return end <= (block + 1) * block_bytes ? home_of(self, view, block) : SIZE_MAX;
}

static ceria_status survey(plan *self, ceria_error *error) {
    const ceria_outline *const outline = &self->outline;
    bool has_whole_placed_output = false;
    for (size_t view = 0; view < outline->view_count; view++) {
        self->placings[view] = ceria_placing_of(outline->views[view].view);
        self->has_placed_views |= is_placed(self, view);
        self->sole_homes[view] = is_placed(self, view) ? find_sole_home(self, view) : SIZE_MAX;
        self->way = is_shared_out(self, view) ? BY_SHARES : self->way;
        has_whole_placed_output |=
            view >= outline->in_count && is_placed(self, view) && !is_shared_out(self, view);
    }
    if (self->way == BY_SHARES && has_whole_placed_output)
        return refuse(self, "with OWN_SHARE, other outputs must be buffers that every rank has", error);
    const ceria_view *const from = self->job->in, *const to = self->job->out;
    const size_t bytes = from->rows * from->row_bytes;
    if (outline->task == &ceria_exchange &&
        (self->has_placed_views || !is_byte_range(from) || !is_byte_range(to) ||
         bytes != to->rows * to->row_bytes || bytes % self->group->layer.rank_count))
        return refuse(self,
                      "it needs two byte ranges that every rank has, each with one equal piece for each rank",
                      error);
    return CERIA_OK;
}

/* Parameters are left out, as they may hold addresses and padding. */
static void mix_job(const plan *self) {
    ceria__group *const group = self->group;
    ceria__count_call(group, CERIA__SPAWN_CALL);
    uint64_t name = 0;
    for (const char *letter = self->outline.task->name; *letter; letter++)
        name = name * 131 + (unsigned char)*letter;
    ceria__mix(group, name);
    for (size_t axis = 0; axis < 3 && self->way != BY_SHARES; axis++)
        ceria__mix(group, self->job->range[axis]);
    for (size_t view = 0; view < self->outline.view_count; view++)
        ceria__mix_view(group, &self->outline.views[view].view, &self->placings[view]);
}

static bool carry_out(plan *self, const ceria_handle *gate, ceria_handle *handle) {
    ceria__group *const group = self->group;
    group->waits.count = group->parts.count = 0;
    if (!choose_ranks(self) || (gate && !ceria__append_handle(&group->waits, *gate)))
        return false;
    for (size_t i = 0; i < self->job->wait_count; i++)
        if (self->job->wait_for[i].id && !follow(self, self->job->wait_for[i]))
            return false;
    /* A job with an empty range touches nothing, but a rank's share of it may be empty by itself. */
    const bool moves_bytes = !self->outline.is_empty || self->way == BY_SHARES;
    if ((moves_bytes && !fetch_views(self)) || !spawn_own_part(self, handle))
        return false;
    ceria__remember_job(group, *handle, self->runners, self->way == ON_EACH_RANK, &group->parts);
    return !moves_bytes || return_outputs(self, *handle);
}

ceria_status ceria__distribute(ceria__group *group, const ceria_job *job, const ceria_handle *gate,
                               ceria_handle *handle, ceria_error *error) {
    plan self;
    self.group = group;
    self.job = job;
    self.way = BY_STRIPS;
    self.has_placed_views = self.has_one_strip_a_rank = self.has_received = false;
    ceria_status status = ceria__check_caller(group, error);
    if (status || (status = ceria_outline_job(group->scheduler, job, &self.outline, error)) ||
        (status = survey(&self, error)))
        return status;
    mix_job(&self);
    return carry_out(&self, gate, handle) ? CERIA_OK : ceria__derail(group, error);
}
