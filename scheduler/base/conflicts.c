/* Four kinds of set are kept as join nodes:
 *   - the readers of a region, once a writer of a part of it has followed them (in place of its list);
 *   - the writers of other regions that a region's readers follow (its `source`);
 *   - what the same view or list of the job before followed, as when each column follows all rows;
 *   - the writers, or all the users, of a subtree of regions (its `subtree_joins`).
 *
 * Many programs give each job the next slice of an array, and never look at it again while that job is
 * pending. Adding a region for it would cost more than a short job. So a byte range that must follow nothing,
 * and lies beyond those of the same view of the jobs before, only joins their "series". The members of a
 * series become regions when any other view overlaps it.
 *
 * Invariant: if a region is part of a subtree's join, it has the IN_JOIN bit of that kind, and so have all
 * regions below it. A change clears the bits upwards, as far as they are set. A region that gets a source
 * counts as changed, so the next writer that overlaps it visits it, and drops the source. So the
 * first user of an overlapping region after a write visits the written region too, and clears `is_latest`. */
#include "conflicts.h"

#include "memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    REGIONS_BETWEEN_SWEEPS = 8192,
    RECENT_LISTS = 4,
    SERIES_COUNT = 8,
    SHORT_SERIES = 8,  /* a series that ends with fewer members was not worth it, */
    SERIES_PAUSE = 64, /* so this many new areas of its view then become regions at once */
    QUICK_LOOK = 16,   /* regions and readers that ceria__may_conflict looks at */
    SUBTREE_FAN = 8,   /* a subtree's join follows those of subtrees this many times smaller */
};

/* Bits of `summaries`, for the join of the writers. Those for all users are shifted by 2. */
enum { IN_JOIN = 1, HAS_JOIN = 2, OF_WRITERS = IN_JOIN | HAS_JOIN, OF_USERS = OF_WRITERS << 2 };

typedef enum change_kind { READ, WRITTEN, COVERED, APPENDED } change_kind;

typedef struct series_member {
    size_t begin, width;
    uint64_t job;
} series_member;

/* Disjoint byte ranges, in order of their addresses. */
typedef struct ceria__series {
    size_t begin, end;
    bool is_written;
    size_t length, pause;   /* all members so far; and the new areas left to pass by */
    series_member next;     /* the current job's */
    series_member *members; /* those that may be pending */
    size_t count, capacity;
} series;

typedef struct ceria__region_change {
    union {
        ceria__region *region;
        series *series; /* if APPENDED */
    };
    change_kind kind;
} region_change;

/* The long list of jobs that one view of a recent job had to follow. */
typedef struct ceria__recent_list {
    uint64_t *jobs, join;
    size_t count, capacity;
    bool has_join;
} recent_list;

typedef struct finder {
    ceria__conflicts *conflicts;
    const ceria__graph_ops *ops;
    void *graph;
    const ceria__region *own;
    bool is_written;
} finder;

static void note_change(ceria__region *region, unsigned summaries) {
    for (; region && region->summaries & summaries; region = region->parent)
        region->summaries &= (uint8_t)~summaries;
}

static bool add_change(ceria__conflicts *conflicts, ceria__region *region, change_kind kind) {
    return CERIA_APPEND(conflicts->changes, conflicts->change_count, conflicts->change_capacity,
                        (region_change){.region = region, .kind = kind});
}

static inline bool add_found(const finder *self, uint64_t job) {
    ceria__conflicts *const conflicts = self->conflicts;
    return !job || !self->ops->is_pending(self->graph, job) ||
           CERIA_APPEND(conflicts->found, conflicts->found_count, conflicts->found_capacity, job);
}

/* Replaces what was found from `first` on by at most one node, and gives that node or 0. Repeats of one job
 * get no join node, so a job that follows nothing makes none, even when it ends a series. */
static bool join_found(const finder *self, size_t first, uint64_t *node) {
    ceria__conflicts *const conflicts = self->conflicts;
    const size_t count = conflicts->found_count - first;
    *node = count ? conflicts->found[first] : 0;
    size_t repeats = 0;
    while (repeats < count && conflicts->found[first + repeats] == *node)
        repeats++;
    if (repeats < count && !self->ops->join(self->graph, conflicts->found + first, count, node))
        return false;
    conflicts->found_count = first;
    if (*node)
        conflicts->found[conflicts->found_count++] = *node;
    return true;
}

/* The readers have followed the writer, so a job that follows them needs no edge from the writer. */
static bool find_users(const finder *self, ceria__region *region, bool is_covered) {
    region->has_source &= !self->is_written;
    if (!self->is_written || !region->list_count)
        return add_found(self, region->value);
    const size_t first = self->conflicts->found_count;
    for (size_t i = 0; i < region->list_count; i++)
        if (!add_found(self, region->list[i]))
            return false;
    if (is_covered || region->list_count <= self->ops->max_direct)
        return true;
    uint64_t node;
    if (!join_found(self, first, &node))
        return false;
    region->list[0] = node;
    region->list_count = node != 0;
    return true;
}

static bool visit_region(ceria__region *region, void *context) {
    const finder *const self = context;
    if (region == self->own)
        return true;
    region->is_latest = region->will_be_latest = false;
    const bool is_used = region->value || region->list_count;
    self->conflicts->sweep_debt += !is_used;
    /* A later user of these bytes will follow this job, and through it all of the earlier users. */
    const bool is_covered =
        is_used && self->is_written && ceria__area_covers(&self->own->area, &region->area);
    return find_users(self, region, is_covered) &&
           (!is_covered || add_change(self->conflicts, region, COVERED));
}

static bool visit_subtree(ceria__region *tree, void *context);

/* Subtrees of up to `most` regions get joins of their own, so that one change costs a logarithm. */
static bool find_below(finder *self, ceria__region *tree, size_t most) {
    const unsigned shift = 2 * self->is_written;
    for (size_t side = 0; side < 2; side++) {
        ceria__region *const child = tree->child[side];
        if (!child)
            continue;
        const bool is_joined = child->summaries & HAS_JOIN << shift ||
                               (child->bounds.count >= self->ops->min_subtree && child->bounds.count <= most);
        if (!(is_joined ? visit_subtree(child, self) : find_below(self, child, most)))
            return false;
    }
    self->conflicts->regions.comparisons++;
    tree->is_latest = tree->will_be_latest = false;
    if (!find_users(self, tree, false))
        return false;
    tree->summaries |= IN_JOIN << shift;
    return true;
}

static bool visit_subtree(ceria__region *tree, void *context) {
    finder *const self = context;
    const unsigned has_join = HAS_JOIN << 2 * self->is_written;
    uint64_t *const node = &tree->subtree_joins[self->is_written];
    if (tree->summaries & has_join)
        return add_found(self, *node);
    const size_t first = self->conflicts->found_count;
    if (!find_below(self, tree, tree->bounds.count / SUBTREE_FAN) || !join_found(self, first, node))
        return false;
    tree->summaries |= has_join;
    return true;
}

/* Notes the long list of the current view, and says whether the job before had the same one. Returns NULL
 * without memory. */
static recent_list *recall(ceria__conflicts *conflicts, const uint64_t *jobs, size_t count, bool *is_same) {
    if (!conflicts->recent && !(conflicts->recent = calloc(RECENT_LISTS, sizeof *conflicts->recent)))
        return NULL;
    recent_list *const recent = &conflicts->recent[conflicts->view_count % RECENT_LISTS];
    *is_same =
        recent->jobs && count == recent->count && memcmp(recent->jobs, jobs, count * sizeof *jobs) == 0;
    if (*is_same)
        return recent;
    while (!recent->jobs || recent->capacity < count)
        if (!ceria_grow_array(&recent->jobs, &recent->capacity, sizeof *recent->jobs))
            return NULL;
    memcpy(recent->jobs, jobs, count * sizeof *jobs);
    recent->count = count;
    recent->has_join = false;
    return recent;
}

/* Replaces a long list by a join node if a recent job had the same list, or if `is_wanted_again`. */
static bool share_found(const finder *self, size_t first, bool is_wanted_again) {
    ceria__conflicts *const conflicts = self->conflicts;
    bool is_same = false;
    recent_list *const recent =
        recall(conflicts, conflicts->found + first, conflicts->found_count - first, &is_same);
    if (!recent || !(is_same || is_wanted_again))
        return recent != NULL;
    if (!recent->has_join)
        return recent->has_join = join_found(self, first, &recent->join);
    conflicts->found_count = first;
    return add_found(self, recent->join);
}

static bool find_in_others(finder *self, ceria__region *region) {
    ceria__conflicts *const conflicts = self->conflicts;
    if (!self->is_written && region->has_source)
        return add_found(self, region->source);
    const size_t first = conflicts->found_count;
    const bool may_keep = !conflicts->has_written; /* or the source might lack this job */
    if (!ceria__visit_around(&conflicts->regions, region, visit_region, self->ops->min_subtree, visit_subtree,
                             self) ||
        (conflicts->found_count - first > self->ops->max_direct &&
         !share_found(self, first, may_keep && region->list_count)))
        return false;
    if (may_keep && conflicts->found_count - first <= 1) {
        note_change(region, OF_USERS);
        region->has_source = true;
        region->source = conflicts->found_count > first ? conflicts->found[first] : 0;
    }
    return true;
}

static bool drop_ended_users(ceria__region *region, void *context) {
    const finder *const self = context;
    size_t kept = 0;
    for (size_t i = 0; i < region->list_count; i++)
        if (self->ops->is_pending(self->graph, region->list[i]))
            region->list[kept++] = region->list[i];
    region->list_count = kept;
    if (region->value && !self->ops->is_pending(self->graph, region->value))
        region->value = 0;
    return kept || region->value;
}

static bool make_room_for_reader(finder *self, ceria__region *region) {
    if (region->list_count < region->list_capacity)
        return true;
    drop_ended_users(region, self);
    return 2 * region->list_count < region->list_capacity || /* or grow now, so that dropping stays rare */
           ceria_grow_array(&region->list, &region->list_capacity, sizeof *region->list);
}

void ceria__begin_conflicts(ceria__conflicts *conflicts, const ceria__graph_ops *ops, void *graph) {
    conflicts->found_count = conflicts->change_count = conflicts->view_count = 0;
    conflicts->has_written = false;
    if (conflicts->sweep_debt < REGIONS_BETWEEN_SWEEPS + conflicts->regions.count)
        return;
    ceria__filter_regions(&conflicts->regions, drop_ended_users, &(finder){.ops = ops, .graph = graph});
    conflicts->sweep_debt = conflicts->regions.count / 2;
}

/* `region` is that of the area, or NULL if it has none yet. */
static inline bool find_in_region(finder *self, const ceria_area *area, ceria__region *region) {
    ceria__conflicts *const conflicts = self->conflicts;
    if (!region) {
        const size_t count = conflicts->regions.count;
        if (!(region = ceria__make_region(&conflicts->regions, area)))
            return false;
        conflicts->sweep_debt += 2 * (conflicts->regions.count - count);
    }
    self->own = region;
    if ((!region->is_alone && !region->is_latest && !find_in_others(self, region)) ||
        !find_users(self, region, true))
        return false;
    if (!self->is_written)
        return make_room_for_reader(self, region) && add_change(conflicts, region, READ);
    region->will_be_latest = true;
    note_change(region, OF_USERS | OF_WRITERS); /* so that the job's later views visit it */
    return add_change(conflicts, region, WRITTEN);
}

static inline void commit_region(const region_change *change, uint64_t job) {
    ceria__region *const region = change->region;
    note_change(region, change->kind == READ ? OF_USERS : OF_USERS | OF_WRITERS);
    if (change->kind != READ) {
        region->value = change->kind == WRITTEN ? job : 0;
        region->list_count = 0;
        region->is_latest = change->kind == WRITTEN && region->will_be_latest;
    } else if (!region->list_count || region->list[region->list_count - 1] != job) {
        region->list[region->list_count++] = job;
    }
}

typedef struct quick_look {
    finder finder;
    size_t steps;
} quick_look;

static bool is_unused(ceria__region *region, void *context) {
    quick_look *const look = context;
    const finder *const self = &look->finder;
    const size_t readers = self->is_written ? region->list_count : 0;
    if ((look->steps += 1 + readers) > QUICK_LOOK)
        return false;
    for (size_t i = 0; i < readers; i++)
        if (self->ops->is_pending(self->graph, region->list[i]))
            return false;
    return !region->value || !self->ops->is_pending(self->graph, region->value);
}

static bool has_pending_user(const ceria__conflicts *conflicts, const ceria_area *area, finder self) {
    return !ceria__visit_overlaps(&conflicts->regions, area, is_unused, &(quick_look){self, 0});
}

static inline bool overlaps_span(const ceria_area *area, const series *other) {
    return area->begin < other->end && ceria_area_end(area) > other->begin;
}

/* A series whose span of addresses the area reaches into, or NULL. */
static inline series *series_around(const ceria__conflicts *conflicts, const ceria_area *area) {
    for (unsigned open = conflicts->open_series; open; open &= open - 1) {
        series *const other = &conflicts->series[__builtin_ctz(open)];
        if (overlaps_span(area, other))
            return other;
    }
    return NULL;
}

/* Makes regions of the members that are pending. They follow nothing, and overlap no view that the current
 * job has had so far. */
static bool end_series(const finder *current, series *ending) {
    ceria__conflicts *const conflicts = current->conflicts;
    const size_t found_count = conflicts->found_count, change_count = conflicts->change_count;
    for (; ending->count; ending->count--) {
        const series_member *const member = &ending->members[ending->count - 1];
        const ceria_area area = ceria__run_area(member->begin, member->width);
        finder self = {conflicts, current->ops, current->graph, NULL, ending->is_written};
        if (!self.ops->is_pending(self.graph, member->job))
            continue;
        const bool is_found = find_in_region(&self, &area, NULL);
        for (size_t i = change_count; is_found && i < conflicts->change_count; i++)
            commit_region(&conflicts->changes[i], member->job);
        conflicts->found_count = found_count;
        conflicts->change_count = change_count;
        if (!is_found)
            return false;
    }
    conflicts->open_series &= ~(1U << (ending - conflicts->series));
    ending->pause = ending->length < SHORT_SERIES ? SERIES_PAUSE : 0;
    ending->length = 0;
    return true;
}

static bool make_room_for_member(const finder *self, series *own) {
    if (own->count < own->capacity)
        return true;
    size_t kept = 0;
    for (size_t i = 0; i < own->count; i++)
        if (self->ops->is_pending(self->graph, own->members[i].job))
            own->members[kept++] = own->members[i];
    own->count = kept;
    return 2 * kept < own->capacity || ceria_grow_array(&own->members, &own->capacity, sizeof *own->members);
}

/* For an area that has no region. Returns false if it needs one, or memory has run out. */
static bool join_series(const finder *self, const ceria_area *area) {
    ceria__conflicts *const conflicts = self->conflicts;
    if (area->pitch || conflicts->view_count > SERIES_COUNT ||
        (!conflicts->series && !(conflicts->series = calloc(SERIES_COUNT, sizeof *conflicts->series))))
        return false;
    series *const own = &conflicts->series[conflicts->view_count - 1];
    if (own->pause) {
        own->pause--;
        return false;
    }
    if ((own->length && (area->begin < own->end || own->is_written != self->is_written) &&
         !end_series(self, own)) ||
        has_pending_user(conflicts, area, *self) || !make_room_for_member(self, own))
        return false;
    own->is_written = self->is_written;
    own->next = (series_member){area->begin, area->width, 0};
    return CERIA_APPEND(conflicts->changes, conflicts->change_count, conflicts->change_capacity,
                        (region_change){.series = own, .kind = APPENDED});
}

static void commit_member(ceria__conflicts *conflicts, series *own, uint64_t job) {
    own->next.job = job;
    own->members[own->count++] = own->next;
    own->length++;
    own->begin = own->members[0].begin;
    own->end = own->next.begin + own->next.width;
    conflicts->open_series |= 1U << (own - conflicts->series);
}

bool ceria__find_conflicts(ceria__conflicts *conflicts, const ceria__graph_ops *ops, void *graph,
                           const ceria_area *area, bool is_written) {
    if (!area->width)
        return true;
    finder self = {conflicts, ops, graph, NULL, is_written};
    for (series *other; (other = series_around(conflicts, area));)
        if (!end_series(&self, other))
            return false;
    conflicts->has_written |= is_written;
    conflicts->view_count++;
    ceria__region *const region = ceria__find_region(&conflicts->regions, area);
    return (!region && join_series(&self, area)) || find_in_region(&self, area, region);
}

bool ceria__find_listed(ceria__conflicts *conflicts, const ceria__graph_ops *ops, void *graph,
                        const uint64_t *jobs, size_t count) {
    const finder self = {.conflicts = conflicts, .ops = ops, .graph = graph};
    const size_t first = conflicts->found_count;
    recent_list *recent = NULL;
    bool is_same = false;
    conflicts->view_count++;
    if (count > ops->max_direct && !(recent = recall(conflicts, jobs, count, &is_same)))
        return false;
    if (is_same && recent->has_join)
        return add_found(&self, recent->join);
    for (size_t i = 0; i < count; i++)
        if (!add_found(&self, jobs[i]))
            return false;
    return !is_same || (recent->has_join = join_found(&self, first, &recent->join));
}

bool ceria__may_conflict(const ceria__conflicts *conflicts, const ceria__graph_ops *ops, void *graph,
                         const ceria_area *area, bool is_written) {
    for (unsigned open = conflicts->open_series; open; open &= open - 1) {
        const series *const other = &conflicts->series[__builtin_ctz(open)];
        if (!overlaps_span(area, other) || !(is_written || other->is_written))
            continue;
        if (other->count > QUICK_LOOK)
            return true;
        for (const series_member *member = other->members; member < other->members + other->count; member++) {
            const ceria_area used = ceria__run_area(member->begin, member->width);
            if (ceria__areas_overlap(area, &used) && ops->is_pending(graph, member->job))
                return true;
        }
    }
    return has_pending_user(conflicts, area, (finder){.ops = ops, .graph = graph, .is_written = is_written});
}

void ceria__commit_changes(ceria__conflicts *conflicts, size_t first, size_t end, uint64_t job) {
    for (size_t i = first; i < end; i++) {
        const region_change *const change = &conflicts->changes[i];
        if (change->kind == APPENDED)
            commit_member(conflicts, change->series, job);
        else
            commit_region(change, job);
    }
}

void ceria__clear_conflicts(ceria__conflicts *conflicts) {
    ceria__clear_regions(&conflicts->regions);
    for (size_t i = 0; conflicts->recent && i < RECENT_LISTS; i++)
        free(conflicts->recent[i].jobs);
    free(conflicts->recent);
    for (size_t i = 0; conflicts->series && i < SERIES_COUNT; i++)
        free(conflicts->series[i].members);
    free(conflicts->series);
    free(conflicts->found);
    free(conflicts->changes);
    *conflicts = (ceria__conflicts){0};
}
