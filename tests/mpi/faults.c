/* What goes wrong on one rank must be told on all, and nothing may hang. */
#include "scenarios.h"

#include <stdatomic.h>
#include <unistd.h>

enum { ROWS = 12, WIDE = 1 << 15 };

CERIA_TASK(risky, (OUT(int, rows, OWN_ROWS), PARAM(size_t, bad_row)), {
    if (call->begin[1] <= bad_row && bad_row < call->end[1])
        return ceria_set_error(call->error, CERIA_FAILED, "row %zu is bad", bad_row);
    return CERIA_OK;
});
CERIA_KERNEL(increment, (IN(int, from), OUT(int, to)), { *to = *from + 1; });
CERIA_KERNEL(shift, (IN(int, from, HALO(1)), OUT(int, to, OWN_ROWS)),
             { to[y * to_pitch] = from[(y ? y - 1 : y) * from_pitch]; });
CERIA_KERNEL(collect, (IN(int, from, OWN_ROWS), OUT(int, to, OWN_ELEMENT)),
             { to[y] = from[y * from_pitch]; });

static ceria_handle spawn_risky(ceria_scheduler *s, ceria_view rows, size_t bad_row) {
    return ceria_spawn(
        s, &(ceria_job){
               .task = &risky, .out = {rows}, .params = &(risky_params){bad_row}, .range = {1, rows.rows}});
}

static ceria_handle spawn_increment(ceria_scheduler *s, ceria_view from, ceria_view to) {
    return ceria_spawn(s, &(ceria_job){.task = &increment, .in = {from}, .out = {to}, .range = {1}});
}

static void a_failure_on_one_rank_fails_the_wait_on_all(void) {
    ceria_scheduler *const s = open_team((ceria_options){0});
    const ceria_view rows = ceria_alloc_spread(s, ROWS, sizeof(int), 0),
                     first = ceria_alloc_on(s, 0, sizeof(int));
    const ceria_view apart = ceria_alloc_on(s, 1, sizeof(int)), all = ceria_alloc(s, ROWS * sizeof(int));
    const ceria_handle failed = spawn_risky(s, rows, ROWS - 1), skipped = spawn_increment(s, rows, first);
    const ceria_handle good = spawn_increment(s, ceria_alloc(s, sizeof(int)), apart);
    const ceria_handle follower = ceria_spawn(s, &(ceria_job){.task = &increment,
                                                              .in = {apart},
                                                              .out = {ceria_alloc_on(s, 0, sizeof(int))},
                                                              .range = {1},
                                                              .wait_for = &failed,
                                                              .wait_count = 1});
    ceria_spawn(s, &(ceria_job){.task = &collect, .in = {rows}, .out = {all}, .range = {1, ROWS}});
    const ceria_handle reader = spawn_increment(s, all, ceria_alloc_on(s, 0, sizeof(int)));
    expect_ok(ceria_wait(s, good, &error));
    expect_failure(ceria_wait(s, skipped, &error), CERIA_SKIPPED, "because of task \"risky\": row 11 is bad");
    expect_failure(ceria_wait(s, follower, &error), CERIA_SKIPPED, "row 11 is bad");
    expect_failure(ceria_wait(s, reader, &error), CERIA_SKIPPED, "row 11 is bad");
    expect_failure(ceria_wait_all(s, &error), CERIA_FAILED, "task \"risky\": row 11 is bad (rank ");
    expect_failure(ceria_wait(s, failed, &error), CERIA_FAILED, "row 11 is bad");

    /* Told once, and then the scheduler goes on. */
    expect_ok(ceria_wait(s, spawn_increment(s, rows, first), &error));
    expect_ok(ceria_wait_all(s, &error));
    spawn_risky(s, rows, 0);
    expect(!ceria_acquire(s, rows, &error));
    expect_failure(error.status, CERIA_FAILED, "row 0 is bad (rank 0)");
    expect_ok(ceria_wait_all(s, &error));
    ceria_close(s);
}

CERIA_KERNEL(replace, (IN(int, from, OWN_ROWS), OUT(int, to, OWN_ELEMENT, OVERWRITES)),
             { to[y] = from[y * from_pitch]; });

static void a_gather_does_not_spread_an_earlier_failure(void) {
    ceria_scheduler *const s = open_team((ceria_options){0});
    const ceria_view rows = ceria_alloc_spread(s, ROWS, sizeof(int), 0),
                     all = ceria_alloc(s, ROWS * sizeof(int));
    spawn_risky(s, ceria_slice(all, 0, sizeof(int)), 0);
    ceria_spawn(s, &(ceria_job){.task = &replace, .in = {rows}, .out = {all}, .range = {1, ROWS}});
    const ceria_handle reader =
        spawn_increment(s, ceria_slice(all, sizeof(int), sizeof(int)), ceria_alloc(s, sizeof(int)));
    expect_ok(ceria_wait(s, reader, &error));
    expect_failure(ceria_wait_all(s, &error), CERIA_FAILED, "row 0 is bad");
    ceria_close(s);
}

static void a_rank_that_cannot_open_fails_all(void) {
    expect(!ceria_mpi_open(team, &(ceria_options){.workers = rank == rank_count - 1 ? 5000 : 1}, &error));
    expect_failure(error.status, CERIA_INVALID, "at most 1024 workers");
    expect(!ceria_mpi_open(MPI_COMM_NULL, NULL, &error));
    expect_failure(error.status, CERIA_INVALID, "intracommunicator");
}

static atomic_bool has_begun, may_end;

CERIA_TASK(linger, (OUT(int, unused)), {
    has_begun = true;
    while (!may_end)
        usleep(100);
    return CERIA_OK;
});

static void a_timeout_on_one_rank_is_one_on_all(void) {
    ceria_scheduler *const s = open_team((ceria_options){.workers = 1});
    has_begun = may_end = false;
    const ceria_handle job =
        ceria_spawn(s, &(ceria_job){.task = &linger, .out = {ceria_alloc_on(s, 1, sizeof(int))}});
    while (rank == 1 % rank_count && !has_begun) /* and taken the only worker */
        usleep(100);
    expect_failure(ceria_wait_timeout(s, job, 0.002, &error), CERIA_TIMEOUT, "pending");
    may_end = true;
    expect_ok(ceria_wait_timeout(s, job, 1e4, &error));
    ceria_close(s);
}

/* ---- Different programs ---- */

typedef enum deviation {
    AN_EXTRA_JOB,
    A_MISSING_JOB,
    OTHER_VIEWS,
    ANOTHER_PLACING,
    AN_EXTRA_EXCHANGE,
    AN_EARLY_WAIT,
    AN_EARLY_CLOSE,
    A_REFUSED_BUFFER,
    DEVIATIONS
} deviation;

/* Long enough to fill the queue many times, with long messages and short ones both ways. */
static void run_deviating(ceria_scheduler *s, deviation how) {
    const size_t row_bytes = how % 2 ? WIDE : sizeof(int);
    const ceria_view a = ceria_alloc_spread(s, how == A_REFUSED_BUFFER ? SIZE_MAX / 64 : ROWS, row_bytes,
                                            how == ANOTHER_PLACING);
    const ceria_view b = ceria_alloc_spread(s, ROWS, row_bytes, 0), pieces = ceria_alloc(s, 2 * rank_count);
    for (size_t step = 0; step < 200; step++) {
        const bool is_now = step == 37;
        if (is_now && how == AN_EARLY_CLOSE)
            return;
        if (is_now && how == AN_EARLY_WAIT)
            break;
        if (is_now && how == AN_EXTRA_EXCHANGE)
            ceria_spawn(s, &(ceria_job){.task = &ceria_exchange,
                                        .in = {ceria_slice(pieces, 0, rank_count)},
                                        .out = {ceria_slice(pieces, rank_count, rank_count)}});
        if (is_now && how == AN_EXTRA_JOB)
            spawn_increment(s, a, b);
        const bool is_back = step % 2 != (is_now && how == OTHER_VIEWS);
        if (!is_now || how != A_MISSING_JOB)
            ceria_spawn(s, &(ceria_job){.task = &shift,
                                        .in = {is_back ? b : a},
                                        .out = {is_back ? a : b},
                                        .range = {1, ROWS}});
    }
    for (size_t i = 0; i < 2; i++)
        expect(ceria_wait_all(s, &error) != CERIA_OK);
}

static void different_programs_get_an_error(void) {
    for (deviation how = 0; how < DEVIATIONS; how++) {
        const bool deviates = rank == how % rank_count, is_refused = how == A_REFUSED_BUFFER;
        tag_count = (int)(how + rank_count) % 3;
        ceria_scheduler *const s =
            open_team((ceria_options){.max_pending = how < AN_EARLY_WAIT ? 1 + 3 * how : 0});
        run_deviating(s, deviates ? how : (deviation)(DEVIATIONS + how % 2));
        if (!deviates || how != AN_EARLY_CLOSE) {
            expect_failure(error.status, is_refused ? CERIA_NO_MEMORY : CERIA_INVALID,
                           "the ranks ran different programs");
            expect_failure(error.status, error.status,
                           is_refused ? "no memory for a buffer" : "differs from that of another");
        }
        ceria_close(s);
    }
    tag_count = 0;
}

const scenario fault_scenarios[] = {SCENARIO(a_failure_on_one_rank_fails_the_wait_on_all, 1),
                                    SCENARIO(a_gather_does_not_spread_an_earlier_failure, 1),
                                    SCENARIO(a_rank_that_cannot_open_fails_all, 1),
                                    SCENARIO(a_timeout_on_one_rank_is_one_on_all, 1),
                                    SCENARIO(different_programs_get_an_error, 2),
                                    {0}};
