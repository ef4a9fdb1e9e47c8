/* Pipelines on files, pipes and functions. Each adds 1 to every 32-bit word. */
#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"
#include "support/random.h"
#include "support/shell.h"

#include <ceria/stream.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORD = sizeof(uint32_t), ITEM_WORDS = 64, ITEM_BYTES = ITEM_WORDS * WORD, BANKS = 4, BAD_ITEM = 5 };

static ceria_error error;

static struct {
    enum { SOUND, JOB_FAILS, COMPUTE_FAILS, SPAWN_REFUSED, TOO_MUCH, READ_FAILS, WRITE_FAILS } fault;
    atomic_int computed, ends, dones;
    uint32_t words_read, words_written;
    barrier *slow_sink;
} seen;

static ceria_status add_one(ceria_scheduler *s, ceria_item *item, void *data, ceria_error *failure) {
    (void)data;
    const unsigned fault = item->number == BAD_ITEM ? seen.fault : SOUND;
    ceria_spawn(s, &(ceria_job){&add, .in = {item->in}, .out = {item->out}, .params = &(add_params){1},
                                .range = {item->in_bytes / WORD, 1}});
    if (fault == JOB_FAILS || fault == SPAWN_REFUSED)
        ceria_spawn(s, &(ceria_job){&poison, .out = {fault == JOB_FAILS ? item->out : (ceria_view){0}}});
    item->out_bytes = item->in_bytes + (fault == TOO_MUCH);
    seen.ends += item->is_last;
    seen.computed++;
    return fault == COMPUTE_FAILS ? ceria_set_error(failure, CERIA_FAILED, "no compute") : CERIA_OK;
}

static void count_done(const ceria_error *outcome, void *data) {
    (void)outcome, (void)data;
    seen.dones++;
}

static ceria_status count_for_ever(void *bytes, size_t room, size_t *count, void *data,
                                   ceria_error *failure) {
    (void)room, (void)data;
    if (seen.fault == READ_FAILS && seen.words_read == BAD_ITEM * ITEM_WORDS)
        return ceria_set_error(failure, CERIA_SYSTEM_ERROR, "no read");
    *(uint32_t *)bytes = seen.words_read++;
    *count = WORD;
    return CERIA_OK;
}

static ceria_status check_words(const void *bytes, size_t count, void *data, ceria_error *failure) {
    (void)data;
    if (seen.slow_sink)
        stand_at_barrier(NULL, seen.slow_sink);
    if (seen.fault == WRITE_FAILS && seen.words_written == BAD_ITEM * ITEM_WORDS)
        return ceria_set_error(failure, CERIA_SYSTEM_ERROR, "no write");
    for (size_t i = 0; i < count / WORD; i++)
        if (((const uint32_t *)bytes)[i] != ++seen.words_written)
            return ceria_set_error(failure, CERIA_NOT_FOUND, "word %u is wrong", seen.words_written);
    return CERIA_OK;
}

/* A descriptor below 0 stands for the function. */
static ceria_pipeline_options between(int in, int out) {
    return (ceria_pipeline_options){.source = {in, in < 0 ? count_for_ever : NULL, .bytes = ITEM_BYTES,
                                               .record_bytes = WORD, .name = "in"},
                                    .sink = {out, out < 0 ? check_words : NULL, .name = "out"},
                                    .compute = add_one,
                                    .done = count_done,
                                    .banks = BANKS};
}

static ceria_pipeline *start(ceria_scheduler *s, ceria_pipeline_options options) {
    ceria_pipeline *const pipeline = ceria_start_pipeline(s, &options, &error);
    ck_assert_msg(pipeline, "%s", error.message);
    return pipeline;
}

static int file_of_words(uint32_t count, size_t more_bytes) {
    FILE *const file = tmpfile();
    for (uint32_t word = 0; word < count; word++)
        fwrite(&word, WORD, 1, file);
    fwrite("xyz", 1, more_bytes, file);
    rewind(file);
    const int descriptor = dup(fileno(file));
    fclose(file);
    return descriptor;
}

static void expect_word(int descriptor, uint32_t expected) {
    uint32_t word;
    ck_assert_int_eq(read(descriptor, &word, WORD), WORD);
    ck_assert_uint_eq(word, expected);
}

static const struct {
    uint32_t words;
    ceria_options place;
} files[] = {{0, {.workers = 1}},
             {1, {.workers = 2}},
             {BANKS * ITEM_WORDS, {.workers = 1}},
             {20011, {.workers = 4}},
             {2003, {.device = "mock", .backends = mock_backends}}};

START_TEST(a_file_is_written_whole_and_in_order) {
    mock.traits[0].is_lazy = true;
    ceria_scheduler *const s = open_with(files[_i].place);
    const int in = file_of_words(files[_i].words, 0), out = file_of_words(0, 0);
    assert_ok(ceria_finish_pipeline(start(s, between(in, out)), &error), error);
    ck_assert_int_eq(lseek(out, 0, SEEK_CUR), (off_t)files[_i].words * WORD);
    static uint32_t words[20011];
    const ssize_t count = pread(out, words, sizeof words, 0);
    assert_ok(check_words(words, count, NULL, &error), error);
    ck_assert(seen.ends == 1 && seen.dones == 1);
    finish(s);
    ceria_close(s);

    const pid_t child = fork(); /* its exit would crash had libuv's pool been used */
    if (child == 0)
        exit(0);
    int status = 1;
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
}
END_TEST

START_TEST(a_live_record_is_written_before_more_input_comes) {
    ceria_scheduler *const s = open_workers(1);
    int in[2], out[2];
    ck_assert(pipe(in) == 0 && pipe(out) == 0);
    ceria_pipeline_options options = between(in[0], out[1]);
    options.source.is_live = true;
    ceria_pipeline *const pipeline = start(s, options);
    ck_assert(!(fcntl(in[0], F_GETFL) & O_NONBLOCK) && !(fcntl(out[1], F_GETFL) & O_NONBLOCK));
    uint32_t words[300];
    for (size_t i = 0; i < COUNT(words); i++)
        words[i] = 0x01020304U * i;
    uint64_t seed = 1;
    for (size_t sent = 0, received = 0; sent < sizeof words;) {
        const size_t piece = 1 + random_below(&seed, 11),
                     count = piece < sizeof words - sent ? piece : sizeof words - sent;
        ck_assert_int_eq(write(in[1], (char *)words + sent, count), count);
        for (sent += count; received < sent / WORD; received++)
            expect_word(out[0], words[received] + 1);
    }
    close(in[1]);
    assert_ok(ceria_finish_pipeline(pipeline, &error), error);
    ceria_close(s);
}
END_TEST

START_TEST(a_slow_sink_stops_the_reading) {
    ceria_scheduler *const s = open_workers(2);
    barrier line = {0};
    seen.slow_sink = &line;
    const int in = file_of_words(100 * ITEM_WORDS, 0);
    ceria_pipeline *const pipeline = start(s, between(in, -1));
    await_count(&seen.computed, BANKS);
    sleep_ms(20);
    ck_assert_int_eq(lseek(in, 0, SEEK_CUR), (off_t)BANKS * ITEM_BYTES);
    line.is_open = 1;
    assert_ok(ceria_finish_pipeline(pipeline, &error), error);
    ck_assert_uint_eq(seen.words_written, 100ULL * ITEM_WORDS);
    ceria_close(s);
}
END_TEST

static const struct {
    ceria_status status;
    const char *words;
} faults[] = {[JOB_FAILS] = {CERIA_FAILED, "poison"},
              [COMPUTE_FAILS] = {CERIA_FAILED, "no compute"},
              [SPAWN_REFUSED] = {CERIA_INVALID, "no buffer"},
              [TOO_MUCH] = {CERIA_INVALID, "item 5 has an out_bytes of 257"},
              [READ_FAILS] = {CERIA_SYSTEM_ERROR, "no read"},
              [WRITE_FAILS] = {CERIA_SYSTEM_ERROR, "no write"}};

START_TEST(a_failure_ends_the_output_after_the_items_before_it) {
    ceria_scheduler *const s = open_workers(3);
    seen.fault = _i;
    assert_fails(ceria_finish_pipeline(start(s, between(-1, -1)), &error), error, faults[_i].status,
                 faults[_i].words);
    ck_assert_uint_eq(seen.words_written, (uint64_t)BAD_ITEM * ITEM_WORDS);
    ck_assert(seen.computed <= BAD_ITEM + BANKS && seen.ends == 0 && seen.dones == 1);
    finish(s);
    ceria_close(s);
}
END_TEST

START_TEST(bad_descriptors_and_cut_records_are_named) {
    ceria_scheduler *const s = open_workers(2);
    assert_fails(ceria_finish_pipeline(start(s, between(file_of_words(70, 3), -1)), &error), error,
                 CERIA_INVALID, "in: the last record is incomplete: it has 3 of 4 bytes");
    ck_assert_uint_eq(seen.words_written, 70);

    int ends[2];
    ck_assert(pipe(ends) == 0 && close(ends[0]) == 0);
    const struct {
        ceria_pipeline_options options;
        const char *words;
    } cases[] = {{between(-1, ends[1]), "out: broken pipe"},
                 {between(-1, open("/dev/full", O_WRONLY)), "out: no space"},
                 {between(open("/", O_RDONLY), -1), "in: illegal operation on a directory"},
                 {between(ends[1], -1), "in: bad file descriptor"},
                 {between(-1, 999), "out: bad file descriptor"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(ceria_run_pipeline(s, &cases[i].options, &error), error, CERIA_SYSTEM_ERROR,
                     cases[i].words);
    assert_fails(ceria_run_pipeline(s, NULL, &error), error, CERIA_INVALID, "compute");
    finish(s);
    ceria_close(s);
}
END_TEST

/* The kernel lets a single call be non-blocking on some of these only. */
enum { PIPE, SOCKET, NAMED_PIPE, CHANNELS };

static void open_channel(int kind, int ends[2]) {
    if (kind == NAMED_PIPE) {
        ck_assert(mkfifo("fifo", 0600) == 0 && (ends[0] = open("fifo", O_RDONLY | O_NONBLOCK)) >= 0);
        ck_assert((ends[1] = open("fifo", O_WRONLY)) >= 0 && fcntl(ends[0], F_SETFL, 0) == 0);
    } else {
        ck_assert_int_eq(kind == PIPE ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    }
}

START_TEST(much_passes_whole_through_each_kind_of_channel) {
    enum { WORDS = 300007 };
    ceria_scheduler *const s = open_workers(2);
    int ends[2];
    open_channel(_i, ends);
    ceria_pipeline_options first = between(file_of_words(WORDS, 0), ends[1]), second = between(ends[0], -1);
    first.source.bytes = 100000;
    second.source.bytes = 30000;
    seen.words_written = 1; /* each word has 1 added twice */
    ceria_pipeline *const receiver = start(s, second);
    assert_ok(ceria_run_pipeline(s, &first, &error), error);
    close(ends[1]);
    assert_ok(ceria_finish_pipeline(receiver, &error), error);
    ck_assert_uint_eq(seen.words_written, 1 + WORDS);
    ceria_close(s);
}
END_TEST

START_TEST(cancelling_ends_a_read_of_an_empty_pipe_and_a_write_to_a_full_one) {
    ceria_scheduler *const s = open_workers(2);
    int ends[2];
    open_channel(_i / 2, ends);
    close(STDIN_FILENO); /* libuv must not be given its number */
    ceria_pipeline_options options = _i % 2 ? between(-1, ends[1]) : between(ends[0], -1);
    options.source.bytes = 1100000; /* more than a channel holds */
    ceria_pipeline *const pipeline = start(s, options);
    await_count(&seen.computed, _i % 2 ? BANKS : 0);
    sleep_ms(5);
    ceria_cancel_pipeline(pipeline);
    assert_fails(ceria_finish_pipeline(pipeline, &error), error, CERIA_CANCELLED, "cancelled");
    ck_assert(seen.dones == 1 && fcntl(STDIN_FILENO, F_GETFD) < 0);
    finish(s);
    ceria_close(s);
}
END_TEST

static ceria_status do_nothing(ceria_scheduler *s, ceria_item *item, void *data, ceria_error *reason) {
    (void)s, (void)item, (void)data, (void)reason;
    return CERIA_OK;
}

static void *cancel_pipeline(void *pipeline) {
    ceria_cancel_pipeline(pipeline);
    return NULL;
}

/* The sanitizers see if the canceller still uses the pipeline when it is freed. */
START_TEST(a_pipeline_may_be_finished_while_another_thread_cancels_it) {
    ceria_scheduler *const s = open_workers(2);
    const ceria_pipeline_options endless = {.source.descriptor = CERIA_NO_DESCRIPTOR,
                                            .sink.descriptor = CERIA_NO_DESCRIPTOR,
                                            .compute = do_nothing};
    for (int i = 0; i < 50; i++) {
        ceria_pipeline *const pipeline = start(s, endless);
        pthread_t canceller;
        ck_assert_int_eq(pthread_create(&canceller, NULL, cancel_pipeline, pipeline), 0);
        assert_fails(ceria_finish_pipeline(pipeline, &error), error, CERIA_CANCELLED, "cancelled");
        pthread_join(canceller, NULL);
    }
    ceria_close(s);
}
END_TEST

static void count_outcome(ceria_handle job, const ceria_error *outcome, void *counts) {
    (void)job;
    ((atomic_int *)counts)[outcome->status == CERIA_CANCELLED]++;
}

START_TEST(closing_returns_with_jobs_queued_and_a_read_pending) {
    ceria_scheduler *const s = open_workers(1 + _i);
    int ends[2];
    ck_assert(pipe(ends) == 0);
    start(s, between(ends[0], -1));
    atomic_int ran = 0, outcomes[2] = {0};
    for (int i = 0; i < 100; i++)
        ceria_spawn(s, &(ceria_job){ACT(count_up, &ran), .done = count_outcome, .done_data = outcomes});
    if (_i)
        ceria_cancel_all(s);
    ceria_close(s);
    ck_assert(ran == outcomes[0] && ran + outcomes[1] == 100 && (_i || ran == 100) && seen.dones == 1);
}
END_TEST

/* Starts a pipeline that waits for input until it is cancelled. */
static ceria_pipeline *start_idle(ceria_scheduler *s, void (*done)(const ceria_error *, void *), void *data,
                                  ceria_error *failure) {
    int ends[2];
    ceria_pipeline_options options = between(pipe(ends) == 0 ? ends[0] : 999, -1);
    options.done = done;
    options.data = data;
    return ceria_start_pipeline(s, &options, failure);
}

static void finish_other(const ceria_error *outcome, void *other) {
    (void)outcome;
    sleep_ms(5);
    seen.ends += ceria_finish_pipeline(*(ceria_pipeline **)other, NULL) == CERIA_CANCELLED;
}

static void start_another(const ceria_error *outcome, void *scheduler) {
    (void)outcome;
    ceria_error spawn_error;
    seen.ends +=
        !start_idle(scheduler, count_done, NULL, &spawn_error) && spawn_error.status == CERIA_CANCELLED;
}

START_TEST(closing_copes_with_pipelines_that_finish_and_start_others) {
    ceria_scheduler *const s = open_workers(2);
    ceria_pipeline *older = start_idle(s, count_done, NULL, &error), *newer;
    ck_assert(start_idle(s, finish_other, &older, &error) && start_idle(s, finish_other, &newer, &error));
    newer = start_idle(s, count_done, NULL, &error);
    ck_assert(older && newer && start_idle(s, start_another, s, &error));
    ceria_close(s);
    ck_assert(seen.ends == 3 && seen.dones == 2);
}
END_TEST

static ceria_status poison_and_linger(ceria_scheduler *s, ceria_item *item, void *line,
                                      ceria_error *failure) {
    (void)failure;
    ceria_spawn(s, &(ceria_job){&poison, .out = {item->out}});
    item->is_last = true;
    return stand_at_barrier(NULL, line);
}

START_TEST(a_failure_reported_to_another_thread_still_ends_the_pipeline) {
    ceria_scheduler *const s = open_workers(2);
    barrier line = {0};
    ceria_pipeline_options options = between(-1, -1);
    options.compute = poison_and_linger;
    options.data = &line;
    ceria_pipeline *const pipeline = start(s, options);
    await_count(&line.arrivals, 1);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, "poison");
    line.is_open = 1;
    assert_fails(ceria_finish_pipeline(pipeline, &error), error, CERIA_SKIPPED,
                 "another wait has already reported");
    ceria_close(s);
}
END_TEST

static ceria_status make_words(ceria_scheduler *s, ceria_item *item, void *total, ceria_error *failure) {
    (void)failure;
    ceria_spawn(s, &(ceria_job){&fill, .out = {item->work}, .params = &(fill_params){9}, .range = {1}});
    ceria_spawn(s, &(ceria_job){&increase, .out = {*(ceria_view *)total}, .params = &(increase_params){2},
                                .range = {1}});
    item->is_last = item->number == 49;
    return CERIA_OK;
}

START_TEST(a_pipeline_needs_neither_source_nor_sink) {
    ceria_scheduler *const s = open_workers(2);
    uint32_t total = 0;
    ceria_view view = ceria_wrap(s, &total, sizeof total);
    const ceria_pipeline_options options = {.source.descriptor = CERIA_NO_DESCRIPTOR,
                                            .sink.descriptor = CERIA_NO_DESCRIPTOR,
                                            .compute = make_words,
                                            .data = &view,
                                            .work_bytes = WORD};
    assert_ok(ceria_run_pipeline(s, &options, &error), error);
    finish(s);
    ck_assert_uint_eq(total, 100);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_pipeline_may_be_finished_while_another_thread_cancels_it);
    use_scratch_folder(tests);
    add_table_test(tests, a_file_is_written_whole_and_in_order, files);
    tcase_add_test(tests, a_live_record_is_written_before_more_input_comes);
    tcase_add_test(tests, a_slow_sink_stops_the_reading);
    tcase_add_loop_test(tests, a_failure_ends_the_output_after_the_items_before_it, JOB_FAILS, COUNT(faults));
    tcase_add_test(tests, bad_descriptors_and_cut_records_are_named);
    tcase_add_loop_test(tests, much_passes_whole_through_each_kind_of_channel, 0, CHANNELS);
    tcase_add_loop_test(tests, cancelling_ends_a_read_of_an_empty_pipe_and_a_write_to_a_full_one, 0,
                        2 * CHANNELS);
    tcase_add_loop_test(tests, closing_returns_with_jobs_queued_and_a_read_pending, 0, 2);
    tcase_add_test(tests, closing_copes_with_pipelines_that_finish_and_start_others);
    tcase_add_test(tests, a_failure_reported_to_another_thread_still_ends_the_pipeline);
    tcase_add_test(tests, a_pipeline_needs_neither_source_nor_sink);
}
