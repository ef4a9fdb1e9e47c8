/* The search for the jobs that a job must follow: that it is exact, and how its cost grows. */
#include "base/conflicts.h"
#include "scheduler/helpers.h"
#include "support/random.h"

/* ---- Exactness ---- */

enum { JOBS = 256, MOST_NODES = 32 * JOBS, MOST_VIEWS = 3, SIDE = 24, BASE = 1000 };

typedef struct job_set {
    uint64_t words[JOBS / 64];
} job_set;

/* For each node, from 1: the jobs that have ended once it has. */
typedef struct closure {
    job_set done[MOST_NODES + 1];
    size_t node_count;
    job_set ended;
} closure;

static void unite(job_set *set, const job_set *more) {
    for (size_t i = 0; i < COUNT(set->words); i++)
        set->words[i] |= more->words[i];
}

static bool is_always_pending(void *graph, uint64_t job) {
    (void)graph, (void)job;
    return true;
}

static bool has_pending_job(const closure *all, const job_set *set) {
    uint64_t pending = 0;
    for (size_t i = 0; i < COUNT(set->words); i++)
        pending |= set->words[i] & ~all->ended.words[i];
    return pending != 0;
}

static bool is_pending_node(void *graph, uint64_t node) {
    return has_pending_job(graph, &((const closure *)graph)->done[node]);
}

static bool add_node(void *graph, const uint64_t *earlier, size_t count, uint64_t *node) {
    closure *const all = graph;
    if (all->node_count == MOST_NODES)
        return false;
    *node = ++all->node_count;
    for (size_t i = 0; i < count; i++)
        unite(&all->done[*node], &all->done[earlier[i]]);
    return true;
}

static ceria_area tile(size_t x, size_t y, size_t width, size_t rows, size_t pitch) {
    const ceria_area area = {BASE + y * pitch + x, width, rows, pitch, 0};
    return rows == 1 || width == pitch ? ceria__run_area(area.begin, width * rows) : area;
}

/* The shapes from 8 on are slices that follow each other, with gaps or without. */
static ceria_area draw_area(uint64_t *state, size_t shape, size_t job) {
    const size_t x = random_below(state, SIDE), y = random_below(state, SIDE);
    switch (shape) {
    case 0:
        return tile(x, y, 1, 1, SIDE);
    case 1:
        return tile(0, y, SIDE - 1, 1, SIDE);
    case 2:
        return tile(x, 0, 1, SIDE, SIDE);
    case 3:
        if (x % 2) /* two rows of each plane of four */
            return (ceria_area){BASE + y % 3 * SIDE + x, 1, 6 + y / 8 * 4, SIDE, 4};
        return tile(x, y, 1, SIDE - y, SIDE);
    case 4:
        return tile(0, y % 2, SIDE, SIDE - y % 2, SIDE);
    case 5:
        return tile(x, 0, 1, SIDE / 2, 2 * (size_t)SIDE);
    case 6:
        return tile(x, y, 1 + random_below(state, SIDE - x), 1 + random_below(state, SIDE - y), SIDE);
    case 7:
        return ceria__run_area(BASE, 1 + y * SIDE + x);
    default:
        return ceria__run_area(BASE + (shape - 8) / 2 * 150 + job % 100 * (1 + shape % 3), 1 + shape % 2);
    }
}

/* Jobs come in runs of one kind, as in real programs, so that join nodes are used again. With odd seeds,
 * random jobs end along the way. */
START_TEST(a_job_follows_exactly_the_jobs_that_it_conflicts_with) {
    static closure graph;
    static struct {
        ceria_area areas[MOST_VIEWS];
        uint64_t writes;
        size_t count;
        job_set done;
    } jobs[JOBS];
    size_t joins = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        const ceria__graph_ops ops = {1 + seed / 2 % 4, 2 + seed % 7, is_pending_node, add_node};
        ceria__conflicts conflicts = {0};
        uint64_t state = seed, kinds[4];
        for (size_t i = 0; i < COUNT(kinds); i++)
            kinds[i] = random_bits(&state);
        memset(&graph, 0, sizeof graph);
        for (size_t job = 0, kind = 0; job < JOBS; job++) {
            kind = random_below(&state, 2 + seed % 40) ? kind : random_below(&state, COUNT(kinds));
            jobs[job].count = 1 + (kinds[kind] >> 32) % MOST_VIEWS;
            jobs[job].writes = kinds[kind] >> 16;
            jobs[job].done = (job_set){0};
            if (job && seed % 2 && !random_below(&state, 1 + seed % 15))
                unite(&graph.ended, &jobs[job - 1 - random_below(&state, job < 6 ? job : 6)].done);
            ceria__begin_conflicts(&conflicts, &ops, &graph);
            for (size_t i = 0; i < jobs[job].count; i++) {
                const ceria_area area = jobs[job].areas[i] =
                    draw_area(&state, kinds[kind] >> 4 * i & 15, job);
                const bool is_written = jobs[job].writes >> i & 1;
                const bool may_conflict = ceria__may_conflict(&conflicts, &ops, &graph, &area, is_written);
                job_set before = {0};
                if (!ceria__find_conflicts(&conflicts, &ops, &graph, &area, is_written))
                    ck_abort_msg("seed %llu: too many nodes", (unsigned long long)seed);
                for (size_t earlier = 0; earlier < job; earlier++)
                    for (size_t j = 0; j < jobs[earlier].count; j++)
                        if ((is_written || jobs[earlier].writes >> j & 1) &&
                            ceria__areas_overlap(&area, &jobs[earlier].areas[j]))
                            unite(&before, &jobs[earlier].done);
                if (!may_conflict && has_pending_job(&graph, &before))
                    ck_abort_msg("seed %llu, job %zu: the quick look is wrong", (unsigned long long)seed,
                                 job);
                unite(&jobs[job].done, &before);
            }
            uint64_t node = 0;
            const bool is_added = add_node(&graph, conflicts.found, conflicts.found_count, &node);
            unite(&graph.done[node], &graph.ended);
            unite(&jobs[job].done, &graph.ended);
            if (!is_added || memcmp(&graph.done[node], &jobs[job].done, sizeof(job_set)) != 0)
                ck_abort_msg("seed %llu, job %zu", (unsigned long long)seed, job);
            jobs[job].done.words[job / 64] |= (uint64_t)1 << job % 64;
            graph.done[node] = jobs[job].done;
            ceria__commit_conflicts(&conflicts, node);
        }
        joins += graph.node_count - JOBS;
        ceria__clear_conflicts(&conflicts);
    }
    ck_assert_uint_gt(joins, 1000);
}
END_TEST

/* ---- Cost, with every job pending, as in a recording ---- */

typedef struct tally {
    ceria__conflicts conflicts;
    size_t jobs, nodes, edges;
} tally;

static bool count_node(void *graph, const uint64_t *earlier, size_t count, uint64_t *node) {
    (void)earlier;
    tally *const counts = graph;
    counts->edges += count;
    *node = ++counts->nodes;
    return true;
}

static const ceria_area NOTHING = {0};

static const ceria__graph_ops counting = {4, 8, is_always_pending, count_node};

static void add_job(tally *counts, ceria_area in, ceria_area out) {
    ceria__begin_conflicts(&counts->conflicts, &counting, counts);
    if (!ceria__find_conflicts(&counts->conflicts, &counting, counts, &in, false) ||
        !ceria__find_conflicts(&counts->conflicts, &counting, counts, &out, true))
        ck_abort_msg("no memory");
    counts->jobs++;
    counts->edges += counts->conflicts.found_count;
    ceria__commit_conflicts(&counts->conflicts, ++counts->nodes);
}

static ceria_area run(size_t first, size_t count) {
    return ceria__run_area(BASE + first, count);
}

/* In place, three times over. */
static void rows_then_columns(tally *counts, size_t jobs) {
    const size_t n = jobs / 6;
    for (size_t i = 0; i < jobs; i++)
        add_job(counts, NOTHING, i / n % 2 ? tile(i % n, 0, 1, n, n) : tile(0, i % n, n, 1, n));
}

/* Between two matrices with padded rows. */
static void transpositions(tally *counts, size_t jobs) {
    const size_t n = jobs / 4, pitch = n + 16;
    for (size_t i = 0; i < jobs; i++)
        add_job(counts, tile(i % n, i / n % 2 * n, 1, n, pitch), tile(0, (i + n) % (2 * n), n, 1, pitch));
}

static void all_to_all(tally *counts, size_t width, size_t steps) {
    for (size_t step = 1; step <= steps; step++)
        for (size_t x = 0; x < width; x++)
            add_job(counts, run((step - 1) % 4 * width, width), run(step % 4 * width + x, 1));
}

static void wide_all_to_all(tally *counts, size_t jobs) {
    all_to_all(counts, jobs / 10, 10);
}

static void long_all_to_all(tally *counts, size_t jobs) {
    all_to_all(counts, 16, jobs / 16);
}

/* Each job reads all before its own element. */
static void prefix_sums(tally *counts, size_t jobs) {
    for (size_t i = 0; i < jobs; i++)
        add_job(counts, run(0, i % (jobs / 2)), run(i % (jobs / 2), 1));
}

/* A window overlaps a tenth of all the others. */
static void overlap_add(tally *counts, size_t jobs) {
    for (size_t i = 0; i < jobs; i++)
        add_job(counts, run(2 * jobs + i, jobs / 20), run(i, jobs / 20));
}

/* Step k updates the rest of each later column, or row, from the rest of column or row k. */
static void factorise(tally *counts, size_t jobs, bool by_columns) {
    size_t n = 1;
    while (n * n < 2 * jobs)
        n++;
    for (size_t k = 0; k < n; k++)
        for (size_t j = k; j < n; j++)
            if (by_columns)
                add_job(counts, tile(k, k, 1, n - k, n), tile(j, k, 1, n - k, n));
            else
                add_job(counts, tile(k, k, n - k, 1, n), tile(k, j, n - k, 1, n));
}

static void lu_by_columns(tally *counts, size_t jobs) {
    factorise(counts, jobs, true);
}

static void lu_by_rows(tally *counts, size_t jobs) {
    factorise(counts, jobs, false);
}

/* Disjoint columns: some whole, and some of every other row. */
static void two_pitches(tally *counts, size_t jobs) {
    for (size_t i = 0; i < jobs / 2; i++) {
        add_job(counts, NOTHING, tile(i, 0, 1, jobs / 2, 2 * jobs));
        add_job(counts, NOTHING, tile(jobs / 2 + i, 0, 1, jobs, jobs));
    }
}

/* Ten times the jobs must cost much less than ten times as much for each. */
START_TEST(the_cost_of_a_job_grows_like_a_logarithm) {
    static const struct {
        void (*spawn)(tally *counts, size_t jobs);
        size_t edges_per_job;
    } patterns[] = {{rows_then_columns, 3}, {transpositions, 12}, {wide_all_to_all, 5},
                    {long_all_to_all, 6},   {prefix_sums, 70},    {overlap_add, 45},
                    {lu_by_columns, 45},    {lu_by_rows, 45},     {two_pitches, 0}};
    size_t work[2];
    for (size_t size = 0, jobs = 2400; size < 2; size++, jobs *= 10) {
        tally counts = {0};
        patterns[_i].spawn(&counts, jobs);
        work[size] = (counts.edges + counts.conflicts.regions.comparisons) / counts.jobs;
        ck_assert_uint_le(counts.edges, patterns[_i].edges_per_job * counts.jobs);
        ck_assert_uint_le(counts.nodes, 4 * counts.jobs);
        ceria__clear_conflicts(&counts.conflicts);
    }
    ck_assert_uint_le(work[1], 2 * work[0]);
}
END_TEST

/* As when a buffer is acquired between the steps of a solver. */
START_TEST(a_region_that_no_other_has_disturbed_needs_no_search) {
    tally counts = {0};
    add_job(&counts, NOTHING, run(0, JOBS));
    for (size_t i = 0; i < JOBS; i++)
        add_job(&counts, NOTHING, run(i, 1));
    const size_t comparisons = counts.conflicts.regions.comparisons;
    for (size_t i = 1; i < JOBS; i++)
        add_job(&counts, run(i - 1, 1), run(i, 1));
    ck_assert_uint_eq(counts.conflicts.regions.comparisons, comparisons);
    ceria__clear_conflicts(&counts.conflicts);
}
END_TEST

START_TEST(slices_that_follow_each_other_need_no_regions) {
    tally counts = {0};
    for (size_t i = 0; i < JOBS; i++)
        add_job(&counts, run(3 * i, 2), run(4 * (size_t)JOBS + i, 1));
    ck_assert_uint_eq(counts.conflicts.regions.count + counts.edges, 0);
    add_job(&counts, run(4 * (size_t)JOBS + 7, 2), run(31, 1));
    ck_assert_uint_eq(counts.edges, 3);
    ceria__clear_conflicts(&counts.conflicts);
}
END_TEST

/* The scheduler orders such a job under a lock that making a join node would take again. The first job is
 * like a fused group, which writes a matrix and reads its columns. The second ends that series. */
START_TEST(a_job_that_follows_nothing_makes_no_join_node) {
    tally counts = {0};
    ceria__begin_conflicts(&counts.conflicts, &counting, &counts);
    for (size_t i = 0; i <= SIDE; i++) {
        const ceria_area area = i ? tile(i - 1, 1, 1, SIDE, SIDE) : tile(0, 1, SIDE, SIDE, SIDE);
        ck_assert(ceria__find_conflicts(&counts.conflicts, &counting, &counts, &area, i == 0));
    }
    ceria__commit_conflicts(&counts.conflicts, ++counts.nodes);
    add_job(&counts, run(0, 1), NOTHING);
    ck_assert_uint_eq(counts.nodes, 2);
    ck_assert_uint_eq(counts.edges, 0);
    ceria__clear_conflicts(&counts.conflicts);
}
END_TEST

/* Comparing these row by row would never end. */
START_TEST(views_of_different_pitch_are_compared_without_their_rows) {
    const size_t rows = (size_t)1 << 40;
    const ceria_area even = {0, 1, rows, 1000, 0}, odd = {1, 1, rows, 1002, 0},
                     meeting = {2, 1, rows, 1002, 0};
    ck_assert(!ceria__areas_overlap(&even, &odd) && ceria__areas_overlap(&even, &meeting));
    ck_assert(ceria__area_covers(&(ceria_area){0, 999, 2 * rows, 1000, 0}, &meeting));
    ck_assert(!ceria__area_covers(&(ceria_area){0, 999, 2 * rows, 1000, 0}, &odd));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_job_follows_exactly_the_jobs_that_it_conflicts_with);
    tcase_add_loop_test(tests, the_cost_of_a_job_grows_like_a_logarithm, 0, 9);
    tcase_add_test(tests, a_region_that_no_other_has_disturbed_needs_no_search);
    tcase_add_test(tests, slices_that_follow_each_other_need_no_regions);
    tcase_add_test(tests, a_job_that_follows_nothing_makes_no_join_node);
    tcase_add_test(tests, views_of_different_pitch_are_compared_without_their_rows);
}
