/* Fails each allocation and thread start in turn. The linker sends the library's calls of them here. */
#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"

#include <ceria/stream.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <uv.h>

static atomic_long calls, first_failure, last_failure, live_blocks;
static atomic_bool is_counting; /* Check and libuv may be linked statically too */

static bool fails(void) {
    const long call = is_counting ? ++calls : 0;
    return call && call >= first_failure && call <= last_failure;
}

static void *counted(void *block) {
    live_blocks += block && is_counting;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker gives the names */
#define WRAP(type, name, parameters)                                                                         \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters;                                                                           \
    type __wrap_##name parameters

WRAP(void *, malloc, (size_t bytes)) {
    return fails() ? NULL : counted(__real_malloc(bytes));
}

WRAP(void *, calloc, (size_t count, size_t bytes)) {
    return fails() ? NULL : counted(__real_calloc(count, bytes));
}

WRAP(void *, aligned_alloc, (size_t alignment, size_t bytes)) {
    return fails() ? NULL : counted(__real_aligned_alloc(alignment, bytes));
}

WRAP(void *, realloc, (void *block, size_t bytes)) {
    return fails() ? NULL : block ? __real_realloc(block, bytes) : counted(__real_realloc(block, bytes));
}

WRAP(char *, strdup, (const char *text)) {
    return fails() ? NULL : counted(__real_strdup(text));
}

WRAP(void, free, (void *block)) {
    live_blocks -= block && is_counting;
    __real_free(block);
}

static atomic_size_t mapped_bytes;

WRAP(void *, mmap, (void *address, size_t bytes, int protection, int flags, int file, off_t offset)) {
    if (fails())
        return MAP_FAILED; /* NOLINT(performance-no-int-to-ptr) */
    mapped_bytes += bytes;
    return __real_mmap(address, bytes, protection, flags, file, offset);
}

WRAP(int, munmap, (void *address, size_t bytes)) {
    mapped_bytes -= bytes;
    return __real_munmap(address, bytes);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)) {
    return fails() ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

enum { WIDTH = 256, ROWS = 128, CELLS = WIDTH * ROWS };

static ceria_handle spawn_increase(ceria_scheduler *s, ceria_view view, ceria_job job) {
    job.task = &increase;
    job.out[0] = view;
    job.params = &(increase_params){1};
    job.range[0] = view.row_bytes / sizeof(uint32_t);
    job.range[1] = view.rows;
    return ceria_spawn(s, &job);
}

static void count_call(ceria_handle job, const ceria_error *outcome, void *count) {
    (void)job, (void)outcome;
    ++*(atomic_int *)count;
}

static void count_indices(size_t begin, size_t end, void *count) {
    *(atomic_int *)count += (int)(end - begin);
}

static ceria_status be_parent(const ceria_call *call, void *count) {
    if (!ceria_scratch(call, 2 << 20))
        return CERIA_NO_MEMORY;
    const ceria_view own = ceria_alloc(call->scheduler, 8);
    spawn_increase(call->scheduler, own, (ceria_job){.priority = 1});
    ceria_free(call->scheduler, own);
    return ceria_for(call->scheduler, 10, count_indices, count, call->error);
}

/* Each of these returns true if every call said that it succeeded, having checked the results if so. */

static bool use_jobs(ceria_scheduler *s, ceria_view matrix, const uint32_t *cells) {
    atomic_int count = 0;
    const ceria_view tile = ceria_tile(matrix, 0, 0, 8, 2);
    ceria_handle handles[20];
    ceria_spawn(s, &(ceria_job){ACT(be_parent, &count)});
    spawn_increase(s, matrix, (ceria_job){0});
    const ceria_handle first = spawn_increase(s, matrix, (ceria_job){0});
    for (size_t i = 0; i < COUNT(handles); i++)
        handles[i] = ceria_spawn(s, &(ceria_job){ACT(count_up, &count), .wait_for = &first, .wait_count = 1});
    spawn_increase(s, tile, (ceria_job){.wait_for = handles, .wait_count = COUNT(handles), .priority = 1});
    spawn_increase(s, tile, (ceria_job){.device = "mock"});
    spawn_increase(s, ceria_tile(matrix, 4, 1, 8, 2), (ceria_job){0});
    if (ceria_wait_all(s, NULL) != CERIA_OK)
        return false;
    if (count != 30 || cells[0] != 4 || cells[WIDTH + 1] != 5 || cells[CELLS - 1] != 2)
        abort();
    return true;
}

static ceria_graph *record_graph(ceria_scheduler *s, ceria_view matrix, bool is_fused, ceria_handle *job) {
    if (ceria_record(s, NULL) != CERIA_OK)
        return NULL;
    for (size_t i = 0; i < 8; i++)
        *job = spawn_increase(s, is_fused ? matrix : ceria_tile(matrix, 0, i % 2, 4, 1), (ceria_job){0});
    return ceria_end_recording(s, NULL);
}

static bool use_graphs(ceria_scheduler *s, ceria_view matrix, const uint32_t *cells) {
    for (int is_fused = 0; is_fused < 2; is_fused++) {
        ceria_handle job;
        ceria_graph *const graph = record_graph(s, matrix, is_fused, &job);
        ceria_replay(s, graph, &(ceria_replay_options){.rounds = 3});
        ceria_replay(s, graph, NULL);
        ceria_free_graph(s, graph);
    }
    if (ceria_wait_all(s, NULL) != CERIA_OK)
        return false;
    if (cells[0] != 48 || cells[1] != 32)
        abort();
    return true;
}

static bool use_failures(ceria_scheduler *s, ceria_view matrix, const uint32_t *cells) {
    static atomic_int count;
    const bool is_poisoned =
        ceria_spawn(s, &(ceria_job){.task = &poison, .out = {ceria_tile(matrix, 0, 0, 4, 1)}}).id;
    for (int i = 0; i < 3; i++)
        spawn_increase(s, matrix, (ceria_job){.done = i ? NULL : count_call, .done_data = &count});
    const ceria_status status = ceria_wait_all(s, NULL);
    if (status == CERIA_OK || (is_poisoned && cells[1]))
        abort();
    return status == CERIA_FAILED;
}

static ceria_status count_item(ceria_scheduler *s, ceria_item *item, void *matrix, ceria_error *error) {
    (void)error;
    spawn_increase(s, item->out, (ceria_job){0});
    spawn_increase(s, ceria_tile(*(ceria_view *)matrix, 0, 0, 4, 1), (ceria_job){0});
    item->is_last = item->number == 4;
    return CERIA_OK;
}

static bool use_pipeline(ceria_scheduler *s, ceria_view matrix, const uint32_t *cells) {
    const ceria_pipeline_options options = {.source = {CERIA_NO_DESCRIPTOR, .bytes = 4},
                                            .sink.descriptor = CERIA_NO_DESCRIPTOR,
                                            .compute = count_item,
                                            .data = &matrix,
                                            .banks = 2};
    if (ceria_run_pipeline(s, &options, NULL) != CERIA_OK || ceria_wait_all(s, NULL) != CERIA_OK)
        return false;
    if (cells[0] != 5)
        abort();
    return true;
}

typedef bool scenario(ceria_scheduler *s, ceria_view matrix, const uint32_t *cells);

static bool run_scenario(scenario *use, unsigned workers, uv_loop_t *loop) {
    static uint32_t cells[CELLS];
    memset(cells, 0, sizeof cells);
    ceria_error error = {0};
    const char *const report = use == use_pipeline ? "/dev/null" : NULL;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.workers = workers,
                                                           .loop = loop,
                                                           .backends = mock_backends,
                                                           .trace = report,
                                                           .dot = report,
                                                           .log_bytes = 1 << 17,
                                                           .report_error = &error},
                                          &error);
    if (!s && error.status != CERIA_NO_MEMORY && error.status != CERIA_SYSTEM_ERROR)
        abort();
    const bool is_good =
        s && use(s, ceria_matrix(ceria_wrap(s, cells, sizeof cells), WIDTH * sizeof *cells), cells);
    ceria_close(s);
    if (loop)
        uv_run(loop, UV_RUN_DEFAULT);
    return is_good;
}

START_TEST(a_shortage_gives_an_error_or_the_right_result_and_leaks_nothing) {
    static scenario *const scenarios[] = {use_jobs, use_graphs, use_failures, use_pipeline};
    const bool lasts = _i / 4 % 2;
    uv_loop_t loop;
    ck_assert_int_eq(uv_loop_init(&loop), 0);
    long spawn_errors = 0;
    for (first_failure = 1;; first_failure++) {
        last_failure = lasts ? LONG_MAX : first_failure;
        calls = live_blocks = 0;
        mapped_bytes = 0;
        is_counting = true;
        const bool is_good = run_scenario(scenarios[_i % 4], _i < 8 ? 1 : 3, _i % 4 == 2 ? &loop : NULL);
        is_counting = false;
        ck_assert_msg(!live_blocks && !mapped_bytes, "failure %ld leaks %ld blocks and %zu bytes",
                      first_failure, live_blocks, mapped_bytes);
        spawn_errors += !is_good;
        if (calls < first_failure) {
            ck_assert(is_good);
            break;
        }
    }
    ck_assert_int_gt(spawn_errors, 10);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}
END_TEST

static bool is_tenth(size_t rounds_run, void *data) {
    (void)data;
    return rounds_run == 10;
}

START_TEST(an_open_device_makes_no_cpu_job_allocate) {
    ceria_scheduler *const s = open_with((ceria_options){.workers = 1, .backends = mock_backends});
    ceria_job job = {.task = &increase,
                     .out = {ceria_alloc(s, 4)},
                     .params = &(increase_params){1},
                     .range = {1},
                     .device = "mock"};
    ceria_spawn(s, &job);
    job.out[0] = ceria_alloc(s, 4);
    job.device = NULL;
    finish(s);
    is_counting = true;
    for (int i = 0; i < 50; i++)
        ceria_wait(s, ceria_spawn(s, &job), NULL);
    is_counting = false;
    ck_assert_int_eq(calls, 0);
    job.device = "mock"; /* which must not take the buffer for zeros */
    ceria_spawn(s, &job);
    ck_assert_uint_eq(*(uint32_t *)ceria_acquire(s, job.out[0], NULL), 51);
    ceria_close(s);
}
END_TEST

START_TEST(a_replay_allocates_nothing) {
    ceria_scheduler *const s = open_workers(1 + (unsigned)_i / 2);
    const ceria_view recorded = ceria_alloc(s, sizeof(uint32_t) * CELLS),
                     other = ceria_alloc(s, recorded.row_bytes);
    ceria_handle job;
    ceria_graph *const graph =
        record_graph(s, ceria_matrix(recorded, WIDTH * sizeof(uint32_t)), _i % 2, &job);
    const ceria_replay_options options = {.swaps = &(ceria_swap){recorded, other},
                                          .swap_count = 1,
                                          .changes = &(ceria_change){job, &(increase_params){2}},
                                          .change_count = 1,
                                          .until = is_tenth};
    ceria_acquire(s, other, NULL); /* the scheduler's first job brings its first records */
    is_counting = true;
    bool is_good = true;
    for (int i = 0; i < 50; i++) {
        ceria_replay(s, graph, i % 2 ? &options : NULL);
        is_good &= ceria_wait_all(s, NULL) == CERIA_OK;
    }
    is_counting = false;
    ck_assert(is_good);
    ck_assert_int_eq(calls, 0);
    ck_assert_uint_eq(((uint32_t *)ceria_acquire(s, other, NULL))[WIDTH], _i % 2 ? 2250 : 1250);
    ceria_close(s);
}
END_TEST

/* Every job has new views, and one old job stays pending, so nothing is ever simply reset. */
START_TEST(memory_stays_flat_under_a_flood_of_jobs) {
    enum { JOBS = 300000 };
    is_counting = true;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.workers = 2}, NULL);
    const ceria_view cells = ceria_alloc(s, sizeof(uint32_t) * JOBS),
                     shared = ceria_alloc(s, sizeof(uint32_t));
    barrier line = {0};
    ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    await_count(&line.arrivals, 1);
    long most = 0;
    for (size_t i = 0; i < JOBS; i++) {
        const ceria_view cell = ceria_slice(cells, i * sizeof(uint32_t), sizeof(uint32_t));
        ceria_spawn(
            s, &(ceria_job){
                   .task = &add, .in = {shared}, .out = {cell}, .params = &(add_params){1}, .range = {1}});
        most = live_blocks > most ? live_blocks : most;
    }
    line.is_open = 1;
    const ceria_status status = ceria_wait_all(s, NULL);
    ceria_close(s);
    is_counting = false;
    ck_assert_int_eq(status, CERIA_OK);
    ck_assert_int_lt(most, JOBS / 10);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_open_device_makes_no_cpu_job_allocate);
    tcase_add_loop_test(tests, a_shortage_gives_an_error_or_the_right_result_and_leaks_nothing, 0, 16);
    tcase_add_loop_test(tests, a_replay_allocates_nothing, 0, 4);
    tcase_add_test(tests, memory_stays_flat_under_a_flood_of_jobs);
}
