/* Where jobs run, what a rank stores, and how a scheduler lives among a program's own MPI calls. */
#include "scenarios.h"
#include "scheduler/mock_device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

CERIA_TASK(sign_rows, (OUT(size_t, rows, OWN_ROWS)), {
    for (size_t y = call->begin[1]; y < call->end[1]; y++)
        rows[y * rows_pitch] = rank + 1;
    return CERIA_OK;
});
CERIA_KERNEL(copy_rows, (IN(size_t, from, OWN_ROWS), OUT(size_t, to, OWN_ELEMENT, OVERWRITES)),
             { to[y] = from[y * from_pitch]; });
CERIA_KERNEL(add_to, (IN(size_t, from), OUT(size_t, to), PARAM(size_t, factor)), { *to += factor * *from; });

static void strips_run_where_their_rows_live(void) {
    enum { ROWS = 11 };
    static const size_t block_rows[] = {0, 1, 2, 20};
    ceria_scheduler *const s = open_team((ceria_options){0});
    expect(ceria_rank(s) == rank && ceria_rank_count(s) == rank_count);
    for (size_t i = 0; i < COUNT(block_rows); i++) {
        size_t signers[ROWS];
        const ceria_view rows = ceria_alloc_spread(s, ROWS, 3 * sizeof(size_t), block_rows[i]);
        const ceria_view all = ceria_wrap(s, signers, sizeof signers);
        ceria_spawn(s, &(ceria_job){.task = &sign_rows, .out = {rows}, .range = {1, ROWS}});
        ceria_spawn(s, &(ceria_job){.task = &copy_rows, .in = {rows}, .out = {all}, .range = {1, ROWS}});
        ceria_free(s, all);
        expect_ok(ceria_wait_all(s, &error));
        for (size_t y = 0; y < ROWS; y++) {
            const size_t home =
                y / (block_rows[i] ? block_rows[i] : (ROWS + rank_count - 1) / rank_count) % rank_count;
            expect_count(signers[y], home + 1);
            expect((ceria_own_rows(rows, y).first == y) == (home == rank));
        }
    }
    ceria_close(s);
}

CERIA_TASK(delegate, (OUT(size_t, rows, OWN_ROWS), PARAM(ceria_view, all)), {
    for (size_t y = call->begin[1]; y < call->end[1]; y++)
        ceria_spawn(call->scheduler, &(ceria_job){.task = &sign_rows,
                                                  .out = {ceria_tile(all, 0, y, all.row_bytes, 1)},
                                                  .range = {1, 1}});
    return ceria_wait_all(call->scheduler, call->error);
});

static void children_stay_on_their_parents_rank(void) {
    size_t signers[8] = {0};
    ceria_scheduler *const s = open_team((ceria_options){0});
    const ceria_view rows = ceria_alloc_spread(s, COUNT(signers), sizeof *signers, 1);
    ceria_spawn(s, &(ceria_job){.task = &delegate,
                                .out = {rows},
                                .params = &(delegate_params){rows},
                                .range = {1, rows.rows}});
    fetch_share(s, rows, signers);
    for (size_t y = 0; y < rows.rows; y++)
        expect_count(signers[y], y % rank_count == rank ? rank + 1 : 0);
    expect_count(ceria_mpi_count_traffic(s).messages, 0);
    ceria_close(s);
}

static void a_change_after_acquiring_reaches_the_others(void) {
    ceria_scheduler *const s = open_team((ceria_options){0});
    size_t sum = 0;
    const ceria_view owned = ceria_alloc_on(s, rank_count - 1, sizeof sum),
                     total = ceria_wrap(s, &sum, sizeof sum);
    for (size_t value = 1; value <= 100; value *= 10) {
        fill_share(s, owned, &value);
        ceria_spawn(
            s,
            &(ceria_job){
                .task = &add_to, .in = {owned}, .out = {total}, .params = &(add_to_params){1}, .range = {1}});
    }
    expect_ok(ceria_wait_all(s, &error));
    expect_count(sum, 111);
    ceria_close(s);
}

static void count_call(ceria_handle job, const ceria_error *outcome, void *calls) {
    (void)job;
    *(atomic_int *)calls += outcome->status == CERIA_OK;
}

static void a_replay_takes_swaps_changes_and_a_callback(void) {
    ceria_scheduler *const s = open_team((ceria_options){0});
    size_t sum = 0;
    atomic_int calls = 0;
    const ceria_view first = ceria_alloc_on(s, 0, sizeof sum), second = ceria_alloc_on(s, 1, sizeof sum);
    const ceria_view total = ceria_wrap(s, &sum, sizeof sum);
    fill_share(s, first, &(size_t){1});
    fill_share(s, second, &(size_t){100});
    expect_ok(ceria_record(s, &error));
    const ceria_handle job = ceria_spawn(
        s, &(ceria_job){
               .task = &add_to, .in = {first}, .out = {total}, .params = &(add_to_params){1}, .range = {1}});
    ceria_graph *const graph = ceria_end_recording(s, &error);
    ceria_free(s, first); /* the graph keeps it */
    const ceria_handle before = ceria_replay(s, graph, &(ceria_replay_options){.rounds = 3});
    const ceria_handle last =
        ceria_replay(s, graph,
                     &(ceria_replay_options){.swaps = &(ceria_swap){first, second},
                                             .swap_count = 1,
                                             .changes = &(ceria_change){job, &(add_to_params){7}},
                                             .change_count = 1,
                                             .wait_for = &before,
                                             .wait_count = 1,
                                             .done = count_call,
                                             .done_data = &calls});
    expect_ok(ceria_wait(s, last, &error));
    expect_count(sum, 703);
    expect_count(calls, 1);
    ceria_close(s);
}

/* ---- Overlap ---- */

enum { SIDE = 512 };
static atomic_bool has_run_inside;

CERIA_KERNEL(blur, (IN(uint8_t, from, HALO(1)), OUT(uint8_t, to, OWN_ELEMENT, OVERWRITES)), {
    to[y * to_pitch + x] = from[(y ? y - 1 : y) * from_pitch + x];
    if (x == 0 && y == SIDE / rank_count / 2)
        has_run_inside = true;
});

/* Rank 1 holds its halo back until rank 0 has shown that it works without it. */
static void work_goes_on_while_a_halo_travels(void) {
    ceria_scheduler *const s = open_team((ceria_options){0});
    const ceria_view a = ceria_alloc_spread(s, SIDE, SIDE, 0), b = ceria_alloc_spread(s, SIDE, SIDE, 0);
    has_run_inside = false;
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, team, MPI_STATUS_IGNORE);
    ceria_spawn(s, &(ceria_job){.task = &blur, .in = {a}, .out = {b}, .range = {SIDE, SIDE}});
    while (rank == 0 && !has_run_inside)
        usleep(100);
    if (rank == 0)
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, team);
    expect_ok(ceria_wait_all(s, &error));
    ceria_close(s);
}

/* ---- Memory ---- */

static size_t resident_bytes(void *start, size_t bytes) {
    static unsigned char pages[1 << 16];
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t count = 0;
    expect(bytes / page <= sizeof pages && mincore(start, bytes, pages) == 0);
    for (size_t i = 0; i < bytes / page; i++)
        count += pages[i] & 1;
    return count * page;
}

static void a_rank_stores_its_share_and_few_copies(void) {
    enum { ROW = 1 << 20, ROWS = 192 };
    ceria_scheduler *const s = open_team((ceria_options){.max_pending = 16});
    const ceria_view rows = ceria_alloc_spread(s, ROWS, ROW, 0), sum = ceria_alloc_on(s, 0, sizeof(size_t));
    ceria_spawn(s, &(ceria_job){.task = &sign_rows, .out = {rows}, .range = {1, ROWS}});
    for (size_t y = ROWS / 2; y < ROWS; y++) /* rank 0 reads all of rank 1's rows, one after another */
        ceria_spawn(s, &(ceria_job){.task = &add_to,
                                    .in = {ceria_tile(rows, 0, y, ROW, 1)},
                                    .out = {sum},
                                    .params = &(add_to_params){1},
                                    .range = {1}});
    size_t total = ROWS;
    fetch_share(s, sum, &total);
    expect_count(total, ROWS);
    char *const share = ceria_acquire(s, rows, &error);
    const size_t half = (size_t)ROWS / 2 * ROW;
    const size_t foreign = resident_bytes(rank == 0 ? share + half : share - half, half);
    expect_that(foreign <= (rank == 0 ? half / 3 : 0), "it stores %zu MiB of the other's rows",
                foreign >> 20);
    ceria_close(s);
}

static void a_buffer_may_be_larger_than_any_rank(void) {
    ceria_scheduler *const s = open_team((ceria_options){0});
    const size_t rows = (size_t)1 << 19;
    const ceria_view last =
        ceria_tile(ceria_alloc_spread(s, rows, 1 << 20, 0), 0, rows - 1, sizeof(size_t), 1);
    size_t signer = rank_count;
    ceria_spawn(s, &(ceria_job){.task = &sign_rows, .out = {last}, .range = {1, 1}});
    fetch_share(s, last, &signer);
    expect_count(signer, rank_count);
    ceria_close(s);
}

/* ---- Among the program's own calls ---- */

static void the_program_keeps_its_communicator(void) {
    MPI_Request request;
    size_t word = 0, sum = 0;
    MPI_Irecv(&word, sizeof word, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, team, &request);
    ceria_scheduler *const schedulers[] = {open_team((ceria_options){0}), open_team((ceria_options){0})};
    size_t sums[2] = {0, 0};
    for (size_t i = 0; i < 2; i++) {
        ceria_scheduler *const s = schedulers[i];
        const ceria_view owned = ceria_alloc_on(s, i, sizeof sum);
        ceria_spawn(s, &(ceria_job){.task = &sign_rows, .out = {owned}, .range = {1, 1}});
        ceria_spawn(s, &(ceria_job){.task = &add_to,
                                    .in = {owned},
                                    .out = {ceria_wrap(s, &sums[i], sizeof sum)},
                                    .params = &(add_to_params){5},
                                    .range = {1}});
    }
    MPI_Allreduce(&(uint64_t){1}, &sum, 1, MPI_UINT64_T, MPI_SUM, team);
    for (size_t i = 0; i < 2; i++) {
        ceria_close(schedulers[i]);
        expect_count(sums[i], 5 * (i % rank_count + 1));
    }
    MPI_Send(&sum, sizeof sum, MPI_BYTE, (int)((rank + 1) % rank_count), 0, team);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_count(word, rank_count);
}

static void *wait_elsewhere(void *scheduler) {
    expect_failure(ceria_wait_all(scheduler, &error), CERIA_INVALID, "only the thread that opened");
    return NULL;
}

static void spawn_again(ceria_handle job, const ceria_error *outcome, void *scheduler) {
    (void)job, (void)outcome;
    ceria_spawn(scheduler, &(ceria_job){.task = &sign_rows});
}

static void free_view(ceria_handle job, const ceria_error *outcome, void *view) {
    (void)job, (void)outcome;
    ceria_free(ceria_scheduler_of(*(ceria_view *)view), *(ceria_view *)view);
}

static void only_one_thread_speaks_for_a_rank(void) {
    ceria_scheduler *const s = open_team((ceria_options){0});
    pthread_t thread;
    expect(pthread_create(&thread, NULL, wait_elsewhere, s) == 0 && pthread_join(thread, NULL) == 0);
    ceria_spawn(s, &(ceria_job){.task = &sign_rows,
                                .out = {ceria_alloc_on(s, 1, sizeof(size_t))},
                                .range = {1, 1},
                                .done = spawn_again,
                                .done_data = s});
    expect_failure(ceria_wait_all(s, &error), CERIA_INVALID, "a callback may not spawn");
    ceria_view placed = ceria_alloc_on(s, 1, sizeof(size_t));
    ceria_spawn(
        s,
        &(ceria_job){
            .task = &sign_rows, .out = {placed}, .range = {1, 1}, .done = free_view, .done_data = &placed});
    expect_failure(ceria_wait_all(s, &error), CERIA_INVALID, "a callback may not free");
    ceria_close(s);
}

/* ---- Messages over 2 GiB ---- */

static const size_t HUGE_BYTES = ((size_t)2 << 30) + 4104;

static size_t mark_at(size_t index) {
    return index * ((HUGE_BYTES - 1) / 7);
}

CERIA_TASK(read_marks, (IN(uint8_t, bytes), OUT(uint8_t, marks)), {
    for (size_t i = 0; i < 8; i++)
        marks[i] = bytes[mark_at(i)];
    return CERIA_OK;
});

static void write_marks(uint8_t *bytes) {
    expect(bytes);
    for (size_t i = 0; i < 8; i++)
        bytes[mark_at(i)] = (uint8_t)(i + 1);
}

static void a_message_may_exceed_two_gibibytes(void) {
    ceria_scheduler *const s = open_team((ceria_options){0});
    const ceria_view bytes = ceria_alloc_on(s, 0, HUGE_BYTES), found = ceria_alloc_on(s, 1, 8);
    uint8_t *const start = ceria_acquire(s, bytes, &error), marks[8] = {0};
    if (rank == 0)
        write_marks(start);
    ceria_spawn(s, &(ceria_job){.task = &read_marks, .in = {bytes}, .out = {found}});
    fetch_share(s, found, marks);
    expect(rank != 1 || memcmp(marks, "\1\2\3\4\5\6\7\10", 8) == 0);
    expect_count(ceria_mpi_count_traffic(s).message_bytes, rank == 0 ? HUGE_BYTES : 0);
    ceria_close(s);
}

static void an_exchange_may_exceed_two_gibibytes(void) {
    ceria_scheduler *const s = open_team((ceria_options){0});
    const ceria_view from = ceria_alloc(s, 2 * HUGE_BYTES), to = ceria_alloc(s, 2 * HUGE_BYTES);
    uint8_t *const pieces = ceria_acquire(s, from, &error);
    expect(pieces);
    write_marks(pieces + (1 - rank) * HUGE_BYTES);
    ceria_spawn(s, &(ceria_job){.task = &ceria_exchange, .in = {from}, .out = {to}});
    const uint8_t *const arrived = ceria_acquire(s, to, &error);
    for (size_t i = 0; i < 8; i++)
        expect(arrived && arrived[(1 - rank) * HUGE_BYTES + mark_at(i)] == i + 1);
    ceria_close(s);
}

CERIA_KERNEL(number_rows, (OUT(float, rows, OWN_ELEMENT, OVERWRITES)),
             { rows[y * rows_pitch + x] = 0.1F * (float)(x + y); });
CERIA_TASK(add_rows,
           (IN(float, rows, OWN_ROWS), ACCUMULATE(float, sum, add, OVERWRITES),
            ACCUMULATE(size_t, runners, add)),
           {
               for (size_t y = call->begin[1]; y < call->end[1]; y++) {
                   *sum += rows[y * rows_pitch];
                   runners[rank]++;
               }
               return CERIA_OK;
           });
CERIA_TASK(count_views, (OUT(size_t, count), IN_LIST(char, views)),
           { return *count = views_count, CERIA_OK; });

static void each_rank_accumulates_its_own_rows(void) {
    enum { ROWS = 1001, WIDTH = 300 };
    ceria_scheduler *const s = open_team((ceria_options){0});
    float sum = -1, first_sum;
    size_t runners[4] = {0};
    const ceria_view rows = ceria_alloc_spread(s, ROWS, WIDTH * sizeof(float), 0);
    const ceria_job job = {&add_rows, .in = {rows},
                           .out = {ceria_wrap(s, &sum, sizeof sum), ceria_wrap(s, runners, sizeof runners)},
                           .range = {1, ROWS}};
    ceria_spawn(s, &(ceria_job){&number_rows, .out = {rows}, .range = {WIDTH, ROWS}});
    ceria_spawn(s, &job);
    expect_ok(ceria_wait(s, ceria_spawn(s, &job), &error));
    expect_count(sum + 0.5F, ROWS * (ROWS - 1) / 20);
    first_sum = sum;
    MPI_Bcast(&first_sum, 1, MPI_FLOAT, 0, team);
    expect(sum == first_sum);
    for (size_t i = 0; i < rank_count; i++)
        expect_count(runners[i], 2 * ceria_even_share(ROWS, i, rank_count).count);
    expect_count(ceria_mpi_count_traffic(s).messages, 0);
    ceria_close(s);
}

static void a_list_takes_only_buffers_that_every_rank_has(void) {
    ceria_scheduler *const s = open_team((ceria_options){0});
    size_t count = 0;
    ceria_view views[30];
    for (size_t i = 0; i < COUNT(views); i++)
        views[i] = ceria_alloc(s, 1);
    const ceria_job job = {&count_views, .in = {ceria_list(views, COUNT(views))},
                           .out = {ceria_wrap(s, &count, sizeof count)}};
    expect_ok(ceria_wait(s, ceria_spawn(s, &job), &error));
    expect_count(count, COUNT(views));
    expect_ok(ceria_record(s, &error));
    expect_failure(ceria_try_spawn(s, &job, NULL, &error), CERIA_INVALID, "cannot be recorded");
    ceria_free_graph(s, ceria_end_recording(s, NULL));
    views[20] = ceria_alloc_on(s, 0, 1);
    expect_failure(ceria_try_spawn(s, &job, NULL, &error), CERIA_INVALID, "every rank has");
    ceria_close(s);
}

static void a_row_in_two_blocks_cannot_be_acquired(void) {
    ceria_scheduler *const s = open_team((ceria_options){.workers = 1});
    const ceria_view rows = ceria_alloc_spread(s, 3, 16, 1);
    expect(!ceria_acquire(s, ceria_matrix((ceria_view){rows.buffer, 0, 48, 1, 0}, 24), &error));
    expect_failure(error.status, CERIA_INVALID, "two blocks");
    expect(ceria_acquire(s, rows, &error));
    ceria_close(s);
}

CERIA_KERNEL(set_one, (OUT(int, word, OWN_ELEMENT)), { word[y * word_pitch + x] = 1; });
CERIA_TASK(count_follower, (OUT(int, word), PARAM(atomic_int *, count)), {
    *word = ++*count;
    return CERIA_OK;
});

static void count_callback(ceria_handle job, const ceria_error *outcome, void *count) {
    (void)job, (void)outcome;
    ++*(atomic_int *)count;
}

/* The mock holds its launches. A follower on another rank, and then the callback of a job in bands. */
static void followers_callbacks_and_timeouts_wait_for_a_device(void) {
    const ceria_backend backend = mock_with_marks();
    mock.traits[0] = (mock_traits){.is_lazy = true};
    ceria_scheduler *const s =
        open_team((ceria_options){.workers = 2, .backends = (const ceria_backend *[]){&backend, NULL}});
    for (int is_spread = 0; is_spread < 2; is_spread++) {
        atomic_int count = 0;
        mock.held_from = mock.calls[MOCK_LAUNCH] + 1;
        const ceria_view words =
            is_spread ? ceria_alloc_spread(s, rank_count, sizeof(int), 0) : ceria_alloc_on(s, 0, sizeof(int));
        const ceria_handle job =
            ceria_spawn(s, &(ceria_job){&set_one, .out = {words}, .range = {1, words.rows}, .device = "mock",
                                        .done = is_spread ? count_callback : NULL, .done_data = &count});
        if (!is_spread) {
            expect_failure(ceria_wait_timeout(s, job, 0.02, &error), CERIA_TIMEOUT, "pending");
            ceria_spawn(s, &(ceria_job){&count_follower, .out = {ceria_alloc_on(s, 1, sizeof(int))},
                                        .params = &(count_follower_params){&count}, .wait_for = &job,
                                        .wait_count = 1});
        }
        expect_failure(ceria_wait_timeout(s, job, 0.05, &error), CERIA_TIMEOUT, "pending");
        expect_count(count, 0);
        MPI_Barrier(team);
        mock.held_from = 0;
        expect_ok(ceria_wait_all(s, &error));
        expect_count(count, is_spread || rank == 1);
    }
    ceria_close(s);
    mock.traits[0] = (mock_traits){0};
}

const scenario model_scenarios[] = {SCENARIO(a_row_in_two_blocks_cannot_be_acquired, 2),
                                    SCENARIO(followers_callbacks_and_timeouts_wait_for_a_device, 2),
                                    SCENARIO(strips_run_where_their_rows_live, 1),
                                    SCENARIO(each_rank_accumulates_its_own_rows, 1),
                                    SCENARIO(a_list_takes_only_buffers_that_every_rank_has, 2),
                                    SCENARIO(children_stay_on_their_parents_rank, 2),
                                    SCENARIO(a_change_after_acquiring_reaches_the_others, 1),
                                    SCENARIO(a_replay_takes_swaps_changes_and_a_callback, 1),
                                    SCENARIO(work_goes_on_while_a_halo_travels, 2),
                                    SCENARIO(a_buffer_may_be_larger_than_any_rank, 2),
                                    SCENARIO(the_program_keeps_its_communicator, 1),
                                    SCENARIO(only_one_thread_speaks_for_a_rank, 1),
                                    {0}};

/* For two ranks. */
const scenario large_scenarios[] = {SCENARIO(a_rank_stores_its_share_and_few_copies, 2),
                                    SCENARIO(a_message_may_exceed_two_gibibytes, 2),
                                    SCENARIO(an_exchange_may_exceed_two_gibibytes, 2),
                                    {0}};
