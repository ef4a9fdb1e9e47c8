/* That fusion happens, and that the checking mode catches wrong footprints. The random programs check the
 * results of all the ways in which fused jobs can overlap. */
#include "scheduler/helpers.h"

#include <stdlib.h>

enum { WIDTH = 256, ROWS = 1024, CELLS = WIDTH * ROWS, STAGES = 4 };

typedef struct stage_params {
    int number;
    atomic_int *clock, *first_call, *last_call;
} stage_params;

static ceria_status run_stage(const ceria_call *call) {
    const stage_params *const params = call->params;
    const int now = ++*params->clock;
    atomic_compare_exchange_strong(&params->first_call[params->number], &(int){0}, now);
    params->last_call[params->number] = now;
    const size_t width = call->range[0];
    const uint32_t *const in = call->in->data;
    uint32_t *const out = call->out->data;
    for (size_t y = call->begin[1]; y < call->end[1]; y++)
        for (size_t x = call->begin[0]; x < call->end[0]; x++)
            out[y * width + x] =
                in[(y ? y - 1 : y) * width + x] + in[(y + 1 < call->range[1] ? y + 1 : y) * width + x] + 1;
    return CERIA_OK;
}

START_TEST(a_chain_is_fused_exactly_where_it_may_be) {
    static const struct {
        size_t width, rows;
        unsigned in_flags;
        bool records, no_fusion, is_fused;
    } cases[] = {
        {WIDTH, ROWS, CERIA_OWN_ROWS, false, false, true},
        {WIDTH, ROWS, CERIA_OWN_ROWS, true, false, true},
        {CELLS, 1, CERIA_OWN_ELEMENT, false, false, true},
        {CELLS, 1, CERIA_OWN_ROWS, true, false, false},
        {WIDTH, ROWS, 0, true, false, false},
        {WIDTH, ROWS, CERIA_OWN_ROWS, true, true, false},
    };
    const ceria_arg args[] = {{.role = CERIA_INPUT,
                               .name = "in",
                               .size = 4,
                               .flags = cases[_i].in_flags,
                               .halo = cases[_i].rows > 1},
                              {.role = CERIA_OUTPUT, .name = "out", .size = 4, .flags = CERIA_OWN_ELEMENT}};
    const ceria_task stage = {"stage", args, 2, sizeof(stage_params), .run = run_stage};
    ceria_scheduler *const s =
        open_with((ceria_options){.workers = cases[_i].records ? 3 : 1, .no_fusion = cases[_i].no_fusion});
    const ceria_view views[] = {ceria_alloc(s, sizeof(uint32_t) * CELLS),
                                ceria_alloc(s, sizeof(uint32_t) * CELLS)};
    barrier line = {0}; /* so that all are spawned before the first starts */
    ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    ck_assert(!cases[_i].records || ceria_record(s, NULL) == CERIA_OK);
    atomic_int clock = 0, first_call[STAGES] = {0}, last_call[STAGES] = {0};
    for (int i = 0; i < STAGES; i++)
        ceria_spawn(s, &(ceria_job){.task = &stage,
                                    .in = {views[i % 2]},
                                    .out = {views[1 - i % 2]},
                                    .params = &(stage_params){i, &clock, first_call, last_call},
                                    .range = {cases[_i].width, cases[_i].rows}});
    if (cases[_i].records)
        ceria_replay(s, ceria_end_recording(s, NULL), NULL);
    line.is_open = 1;
    finish(s);
    ck_assert_int_eq(first_call[STAGES - 1] < last_call[0], cases[_i].is_fused);
    const uint32_t *const result = ceria_acquire(s, views[0], NULL);
    ck_assert(result[0] == 15 && memcmp(result, result + 1, (CELLS - 1) * sizeof *result) == 0);
    ceria_close(s);
}
END_TEST

CERIA_TASK(note_call,
           (IN(uint32_t, a, OWN_ELEMENT), IN(uint32_t, b, OWN_ELEMENT), OUT(uint32_t, out, OWN_ELEMENT),
            PARAM(int *, last), PARAM(int *, changes), PARAM(int, number)),
           {
               (void)a, (void)b, (void)out;
               *changes += *last != number;
               *last = number;
               return CERIA_OK;
           });

/* The second of the two reads what the first follows only through another job. */
START_TEST(recorded_jobs_are_fused_if_they_follow_the_same_jobs_indirectly) {
    ceria_scheduler *const s = open_workers(1);
    ceria_view views[4];
    for (size_t i = 0; i < COUNT(views); i++)
        views[i] = ceria_alloc(s, sizeof(uint32_t) * CELLS);
    ck_assert_int_eq(ceria_record(s, NULL), CERIA_OK);
    ceria_spawn(s, &(ceria_job){&fill, .out = {views[0]}, .params = &(fill_params){1}, .range = {CELLS},
                                .priority = 1});
    ceria_spawn(s, &(ceria_job){&add, .in = {views[0]}, .out = {views[1]}, .params = &(add_params){1},
                                .range = {CELLS}, .priority = 1});
    int last = 0, changes = 0;
    for (int i = 1; i <= 2; i++)
        ceria_spawn(s, &(ceria_job){&note_call, .in = {views[i], views[2 - i]}, .out = {views[i + 1]},
                                    .params = &(note_call_params){&last, &changes, i}, .range = {CELLS}});
    ceria_replay(s, ceria_end_recording(s, NULL), NULL);
    finish(s);
    ck_assert_int_gt(changes, 2);
    ceria_close(s);
}
END_TEST

/* The calls of a chain of steps, on one worker. The step numbered `fails` fails at once. */
typedef struct call_log {
    size_t count, first[STAGES], last[STAGES], fewest_rows;
    int fails;
} call_log;

typedef struct logging_params {
    call_log *log;
    int number;
} logging_params;

static ceria_status log_call(const ceria_call *call) {
    const logging_params *const params = call->params;
    call_log *const log = params->log;
    const size_t rows = call->end[1] - call->begin[1];
    log->last[params->number] = ++log->count;
    log->first[params->number] += log->first[params->number] ? 0 : log->count;
    log->fewest_rows = log->count == 1 || rows < log->fewest_rows ? rows : log->fewest_rows;
    return params->number == log->fails ? ceria_set_error(call->error, CERIA_FAILED, "on purpose") : CERIA_OK;
}

START_TEST(stencils_on_volumes_and_lines_are_tiled_in_time) {
    enum { CUBE = CERIA_VOLUME | CERIA_GHOSTS };
    static const struct {
        size_t range[3];
        unsigned in_flags;
        bool is_in_place, is_fused, has_bands;
    } cases[] = {
        {{100, 200, 64}, CUBE | CERIA_OWN_ROWS, false, true, true},
        {{100, 200, 64}, CUBE | CERIA_OWN_ROWS, true, true, true},
        {{100, 200, 64}, CUBE | CERIA_OWN_PLANES, false, true, false},
        {{100, 200, 64}, CERIA_VOLUME, false, false, false},
        {{100000, 1, 1}, CUBE | CERIA_OWN_ELEMENT, false, true, false},
    };
    const ceria_arg args[] = {
        {.role = CERIA_INPUT, .name = "in", .size = 1, .flags = cases[_i].in_flags, .halo = 1},
        {.role = CERIA_OUTPUT,
         .name = "out",
         .size = 1,
         .flags = CERIA_VOLUME | CERIA_OWN_ELEMENT | CERIA_WITHIN_INPUT}};
    const ceria_task task = {"step", args, 2, sizeof(logging_params), .run = log_call, .grain = 1000};
    ceria_set_caches(&(ceria_machine){.l1_bytes = 4096, .l2_bytes = 32768, .l3_bytes = 1 << 20});
    ceria_scheduler *const s = open_workers(1);
    const size_t *const range = cases[_i].range, row = range[0] + 2, plane = row * (range[1] + 2);
    ceria_view volumes[2];
    for (size_t i = 0; i < 2; i++)
        volumes[i] = ceria_volume(ceria_alloc(s, plane * (range[2] + 2)), row, range[1] + 2);
    const size_t inset = range[2] > 1;
    call_log log;
    ck_assert_int_eq(ceria_record(s, NULL), CERIA_OK);
    for (int i = 0; i < STAGES; i++) {
        const size_t from = cases[_i].is_in_place ? 0 : i % 2, to = cases[_i].is_in_place ? 0 : 1 - from;
        ceria_spawn(
            s, &(ceria_job){.task = &task,
                            .in = {volumes[from]},
                            .out = {ceria_box(volumes[to], 1, inset, inset, range[0], range[1], range[2])},
                            .params = &(logging_params){&log, i},
                            .range = {range[0], range[1], range[2]}});
    }
    ceria_graph *const graph = ceria_end_recording(s, NULL);
    log = (call_log){.fails = -1};
    ceria_replay(s, graph, NULL);
    finish(s);
    ck_assert_int_eq(log.first[STAGES - 1] < log.last[0], cases[_i].is_fused);
    ck_assert(!cases[_i].is_fused || (log.fewest_rows < range[1]) == cases[_i].has_bands);

    log = (call_log){.fails = 1};
    ceria_replay(s, graph, NULL);
    ceria_error error;
    assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, "on purpose");
    ck_assert(log.last[1] == log.first[1] && log.last[STAGES - 1] < log.last[1]);
    ceria_close(s);
}
END_TEST

CERIA_KERNEL(by_rows, (IN(int, in), OUT(int, out, OWN_ROWS), PARAM(int, dx), PARAM(int, dy)),
             { out[(y + dy) % height * out_pitch + (x + dx) % width] += in[0] + 1; });

CERIA_KERNEL(by_elements, (IN(int, in), OUT(int, out, OWN_ELEMENT), PARAM(int, dx), PARAM(int, dy)),
             { out[(y + dy) % height * out_pitch + (x + dx) % width] += in[0] + 1; });

CERIA_KERNEL(anywhere, (IN(int, in), OUT(int, out), PARAM(int, dx), PARAM(int, dy)),
             { (dy < 0 ? (int *)in : out + y * out_pitch + x + dx)[0] += 1; });

START_TEST(the_checking_mode_catches_writes_outside_what_was_declared) {
    static const struct {
        const ceria_task *task;
        by_rows_params shift;
        const char *culprit;
    } cases[] = {
        {&by_rows, {3, 0}, NULL},
        {&by_rows, {0, 1}, "\"out\""},
        {&by_elements, {0, 0}, NULL},
        {&by_elements, {1, 0}, "\"out\""},
        {&by_elements, {0, 5}, "\"out\""},
        {&anywhere, {0, 0}, NULL},
        {&anywhere, {1, 0}, "at byte 30608 of \"out\""},
        {&anywhere, {0, -1}, "at byte 0 of \"in\""},
    };
    setenv("CERIA_CHECK", "1", 1);
    ceria_scheduler *const s = open_workers(2);
    const ceria_view in = ceria_alloc(s, 4),
                     out = ceria_tile(ceria_matrix(ceria_alloc(s, 512 * 70L), 512), 8, 2, 400, 60);
    ck_assert(_i == 0 || ceria_record(s, NULL) == CERIA_OK);
    for (size_t i = 0; i < COUNT(cases); i++) {
        ceria_spawn(s, &(ceria_job){.task = cases[i].task,
                                    .in = {in},
                                    .out = {out},
                                    .params = &cases[i].shift,
                                    .range = {100, 60}});
        if (_i) {
            ceria_replay(s, ceria_end_recording(s, NULL), NULL);
            ck_assert_int_eq(ceria_record(s, NULL), CERIA_OK);
        }
        ceria_error error;
        if (cases[i].culprit)
            assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, cases[i].culprit);
        else
            finish(s);
    }
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, recorded_jobs_are_fused_if_they_follow_the_same_jobs_indirectly);
    tcase_add_loop_test(tests, a_chain_is_fused_exactly_where_it_may_be, 0, 6);
    tcase_add_loop_test(tests, stencils_on_volumes_and_lines_are_tiled_in_time, 0, 5);
    tcase_add_loop_test(tests, the_checking_mode_catches_writes_outside_what_was_declared, 0, 2);
}
