/* The timeline, the graph and the summary, read back by jq and by Graphviz. */
#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"
#include "support/shell.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static ceria_error error;

static ceria_scheduler *open_observed(ceria_options options) {
    options.trace = "trace.json";
    options.dot = "graph.dot";
    options.stats = true;
    return open_with(options);
}

static void close_observed(ceria_scheduler *s) {
    ck_assert_ptr_nonnull(freopen("stats.txt", "w", stderr));
    ceria_close(s);
    fflush(stderr);
}

/* Sorted lines of "FROM TO LABEL". Jobs are j1, j2, ... in the order spawned. */
#define assert_edges(expected)                                                                               \
    ck_assert_str_eq(                                                                                        \
        assert_shell(                                                                                        \
            "gvpr 'E { print(tail.name, \" \", head.name, \" \", label) }' graph.dot | LC_ALL=C sort")       \
            .out,                                                                                            \
        expected)

/* `slices` are the complete events. */
#define assert_trace(query, expected)                                                                        \
    ck_assert_str_eq(                                                                                        \
        assert_shell("jq -cj 'def slices: [.traceEvents[] | select(.ph == \"X\")]; %s' trace.json", query)   \
            .out,                                                                                            \
        expected)

#define assert_stats(pattern) assert_shell("grep -Eq '%s' stats.txt || cat stats.txt >&2", pattern)

/* The jobs at the two ends of each arrow. */
static const char ARROWS[] =
    "slices as $all | [.traceEvents[] | select(.id)] | group_by(.id) | map(map(. as $tip | $all[] | "
    "select(.tid == $tip.tid and .ts == $tip.ts) | .args.job)) | sort";

static ceria_view make(ceria_scheduler *s, const char *name, size_t words) {
    return ceria_name_buffer(ceria_alloc(s, words * sizeof(uint32_t)), name);
}

static ceria_handle spawn_add(ceria_scheduler *s, ceria_view in, ceria_view out) {
    return ceria_spawn(s, &(ceria_job){&add, .in = {in}, .out = {out}, .params = &(add_params){1},
                                       .range = {out.row_bytes / sizeof(uint32_t)}});
}

START_TEST(edges_follow_from_the_views_whatever_the_timing) {
    ceria_scheduler *const s = open_observed((ceria_options){.workers = 1 + _i});
    const ceria_view a = make(s, "a", 2), b = make(s, "b", 2), c = make(s, NULL, 1);
    spawn_add(s, a, b);
    finish(s);
    spawn_add(s, ceria_slice(b, 0, 4), ceria_slice(a, 0, 4));
    const ceria_handle third = spawn_add(s, ceria_slice(a, 4, 4), c);
    spawn_add(s, c, c);
    atomic_int count = 0;
    ceria_spawn(s, &(ceria_job){ACT(count_up, &count), .wait_for = &third, .wait_count = 1});
    ceria_free(s, b);
    finish(s);
    const ceria_view fresh = make(s, "likely where b was", 2);
    spawn_add(s, fresh, fresh);
    close_observed(s);
    assert_edges("j1 j2 b\\na\nj3 j4 out #3\nj3 j5 wait_for\n");
    assert_trace(ARROWS, "[[1,2],[3,4],[3,5]]");
    assert_trace("[.traceEvents[] | select(.name == \"thread_name\").args.name]",
                 _i ? "[\"worker 0\",\"worker 1\"]" : "[\"worker 0\"]");
    assert_stats("^ +5 .* 56 B  add$");
}
END_TEST

CERIA_TASK(add_one, (ACCUMULATE(uint32_t, total, add)), { return ++*total, CERIA_OK; });
CERIA_TASK(visit, (OUT(uint32_t, total, ANY_ORDER)), { return ++*total, CERIA_OK; });

START_TEST(updates_that_commute_have_no_edges_among_themselves) {
    ceria_scheduler *const s = open_observed((ceria_options){.workers = 2});
    const ceria_view total = make(s, "t", 1), copy = make(s, "c", 1);
    const ceria_job update = {_i ? &visit : &add_one, .out = {total}};
    spawn_add(s, total, total);
    for (int i = 0; i < 3; i++)
        ceria_spawn(s, &update);
    spawn_add(s, total, copy);
    ceria_spawn(s, &update);
    spawn_add(s, total, copy);
    close_observed(s);
    assert_edges("j1 j2 t\nj1 j3 t\nj1 j4 t\nj2 junction0 t\nj3 junction0 t\nj4 junction0 t\n"
                 "j5 j6 t\nj5 j7 c\nj6 j7 t\njunction0 j5 t\n");
    assert_stats("critical path: .* in 5 of 7 jobs");
}
END_TEST

static ceria_status run_parent(const ceria_call *call) {
    const ceria_view own = make(call->scheduler, "own", 1);
    spawn_add(call->scheduler, own, own);
    spawn_add(call->scheduler, own, own);
    return CERIA_OK;
}

START_TEST(children_replays_and_fused_jobs_are_shown) {
    static const ceria_task parent = {.name = "parent", .run = run_parent};
    ceria_scheduler *const s = open_observed((ceria_options){.workers = 2});
    ceria_spawn(s, &(ceria_job){.task = &parent});
    for (size_t words = 1; words <= 1 << 16; words <<= 16) {
        const ceria_view a = make(s, "a", words), b = make(s, "b", words);
        assert_ok(ceria_record(s, &error), error);
        spawn_add(s, a, a);
        spawn_add(s, a, b);
        ceria_replay(s, ceria_end_recording(s, &error), &(ceria_replay_options){.rounds = words > 1 ? 1 : 5});
    }
    close_observed(s);
    assert_edges("j1 j2 \nj15 j16 \nj16 j17 a\nj2 j3 own\nj4 j5 \nj5 j6 a\n");
    assert_shell("grep -q 'replay.n5 rounds' graph.dot && grep -q cluster_fused_16 graph.dot");
    assert_trace("slices | map(.args.job) | unique | length", "17");
    assert_trace("slices | map(select(.cat == \"fused\").args.job) | unique", "[16,17]");
    assert_stats("^ +14 .*  add$");
}
END_TEST

START_TEST(a_device_has_tracks_for_its_jobs_and_its_copies) {
    static uint32_t words[1024];
    mock.traits[0].is_lazy = true;
    ceria_scheduler *const s = open_observed((ceria_options){.device = "mock", .backends = mock_backends});
    const ceria_view view = ceria_wrap(s, words, sizeof words);
    spawn_add(s, view, view);
    spawn_add(s, view, ceria_slice(make(s, "half", 1024), 0, 2048));
    finish(s);
    close_observed(s);
    ck_assert(words[7] == 1 && mock.bytes_down == 4096);
    assert_trace(
        "(.traceEvents | map(select(.name == \"thread_name\")) | INDEX(.tid)) as $lanes | slices | "
        "map([$lanes[.tid | tostring].args.name, .name] | select(.[0] | test(\"mock\"))) | unique",
        "[[\"mock:0\",\"add\"],[\"mock:0 copies\",\"copy to device\"],[\"mock:0 copies\",\"copy to host\"]]");
    char total[32];
    snprintf(total, sizeof total, "%zu", mock.bytes_up + mock.bytes_down);
    assert_trace("slices | map(.args.bytes) | add", total);
    assert_stats("^ +2 .*  add on mock:0$");
    assert_stats("4.00 KiB  copy to host on mock:0$");
}
END_TEST

/* The mock's launches take 20 ms on its own clock. */
START_TEST(a_device_with_timestamps_is_timed_without_a_wait_for_each_job) {
    const ceria_backend backend = mock_with_marks();
    mock.traits[0] = (mock_traits){.is_lazy = true, .per_launch = 20e6};
    mock.held_from = 1;
    ceria_scheduler *const s = open_observed(
        (ceria_options){.device = "mock", .backends = (const ceria_backend *[]){&backend, NULL}});
    const ceria_view view = make(s, "words", 16);
    for (int i = 0; i < 3; i++)
        spawn_add(s, view, view);
    await_count(&mock.calls[MOCK_LAUNCH], 3);
    mock.held_from = 0;
    finish(s);
    close_observed(s);
    ck_assert_int_eq(mock.live_marks, 0);
    assert_trace("(.traceEvents[] | select(.args.name == \"mock:0\").tid) as $track | slices | "
                 "map(select(.tid == $track)) | sort_by(.ts) | "
                 "[length, .[2].ts + .[2].dur - .[0].ts >= 55000, .[0].ts + .[0].dur <= .[1].ts]",
                 "[3,true,true]");
}
END_TEST

static ceria_status doze(const ceria_call *call, void *data) {
    (void)call, (void)data;
    sleep_ms(20);
    return CERIA_OK;
}

/* Three sleepers in a chain, and beside them a failure with what it skips. */
START_TEST(the_critical_path_and_failures_are_marked) {
    ceria_scheduler *const s = open_observed((ceria_options){.workers = 2});
    ceria_handle last = {0};
    for (int i = 0; i < 3; i++)
        last = ceria_spawn(s, &(ceria_job){ACT(doze, NULL), .wait_for = &last, .wait_count = 1});
    const ceria_view a = make(s, "a", 1);
    ceria_spawn(s, &(ceria_job){&poison, .out = {a}});
    spawn_add(s, a, a);
    close_observed(s);
    assert_trace("slices | map(select(.args.critical and .dur >= 19000).args.job) | sort", "[1,2,3]");
    assert_trace("slices | map(select(.args.status).args.job)", "[4]");
    assert_shell("grep -q 'j5 .label=\"add.nskipped' graph.dot");
    assert_stats("^critical path: .* in 3 of 5 jobs$");
    assert_stats("^worker 1: idle ");
}
END_TEST

START_TEST(names_stay_text) {
    static const char name[] = "\"];\\N &lt; 波 %s\n\xff\\";
    ceria_task *const task = malloc(sizeof *task); /* neither it nor its name outlives its jobs */
    *task = increase;
    task->name = strdup(name);
    ceria_scheduler *const s = open_observed((ceria_options){0});
    const ceria_view a = make(s, name, 1);
    for (int i = 0; i < 2; i++)
        ceria_spawn(s, &(ceria_job){task, .out = {a}, .params = &(increase_params){1}, .range = {1}});
    finish(s);
    free((void *)task->name);
    free(task);
    close_observed(s);
    assert_trace("slices[0].name", "\"];\\N &lt; 波 %s\n\xef\xbf\xbd\\");
    ck_assert_str_eq(assert_shell("dot -Tjson graph.dot | jq -j '.edges[0]._ldraw_[].text // empty'").out,
                     "\"];\\N &lt; 波 %s\xef\xbf\xbd\xef\xbf\xbd\\");
}
END_TEST

START_TEST(a_full_log_keeps_the_first_jobs_and_counts_all) {
    ceria_scheduler *const s = open_observed((ceria_options){.workers = 2, .log_bytes = 100000});
    atomic_int count = 0;
    for (int i = 0; i < 100000; i++)
        ceria_spawn(s, &(ceria_job){ACT(count_up, &count)});
    close_observed(s);
    assert_trace("slices | length > 500 and length < 2000", "true");
    assert_stats("^ +100000 .*  act$");
    assert_stats("of the first [0-9]+ jobs");
}
END_TEST

START_TEST(a_wide_fan_in_is_followed_through_one_join_node) {
    enum { N = 100 };
    ceria_scheduler *const s = open_observed((ceria_options){0});
    const ceria_view all = make(s, "all", N);
    for (size_t i = 0; i < (size_t)3 * N; i++) {
        const ceria_view word = ceria_slice(all, i % N * 4, 4);
        spawn_add(s, i / N == 1 ? all : word, i / N == 1 ? make(s, NULL, 1) : word);
    }
    close_observed(s);
    const char *const counts = assert_shell("grep -c shape=point graph.dot; grep -c -e '->' graph.dot").out;
    ck_assert_msg(strncmp(counts, "2\n", 2) == 0 && strtol(counts + 2, NULL, 10) <= 6L * N, "%s", counts);
}
END_TEST

START_TEST(the_environment_gives_each_scheduler_that_ran_jobs_a_file) {
    setenv("CERIA_TRACE", "100%d.json", 1);
    for (int i = 0; i < 4; i++) {
        ceria_scheduler *const s = open_workers(1);
        atomic_int count = 0;
        if (i % 2)
            ceria_spawn(s, &(ceria_job){ACT(count_up, &count)});
        ceria_close(s);
    }
    ck_assert_str_eq(assert_shell("LC_ALL=C grep -c '\"act\"' $(ls -A | LC_ALL=C sort)").out,
                     "100%d.2.json:1\n100%d.json:1\n");
}
END_TEST

START_TEST(a_report_that_cannot_be_written_is_an_error) {
    const struct {
        ceria_options options;
        const char *words;
    } cases[] = {{{.trace = "no/such.json"}, "no/such.json: No such file"},
                 {{.dot = "."}, ".: Is a directory"},
                 {{.trace = "same", .dot = "./same"}, "both"},
                 {{.stats = true, .log_bytes = SIZE_MAX}, "log_bytes"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        ck_assert_ptr_null(ceria_open(&cases[i].options, &error));
        ck_assert_msg(strstr(error.message, cases[i].words), "%s", error.message);
    }
    ck_assert_str_eq(assert_shell("ls -A; echo P2 1 1 9 7 >in.pgm").out, "");
    assert_exit(shell("ceria-fft --trace /dev/full in.pgm out.pgm"), 1, "/dev/full: No space");
    assert_exit(shell("CERIA_STATS=1 CERIA_LOG_MIB=much ceria-fft in.pgm out.pgm"), 1, "CERIA_LOG_MIB");
}
END_TEST

START_TEST(a_report_never_replaces_what_is_no_report) {
    assert_shell("echo input >before && : >empty");
    setenv("CERIA_DOT", "before", 1);
    ck_assert_ptr_null(ceria_open(NULL, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "before: the file exists, and a job graph replaces only"));

    ceria_scheduler *const s =
        ceria_open(&(ceria_options){.trace = "after", .dot = "empty", .report_error = &error}, NULL);
    assert_shell("echo result >after");
    ceria_close(s);
    ck_assert_ptr_nonnull(strstr(error.message, "after: the file exists, and a trace replaces only"));
    ck_assert_str_eq(assert_shell("cat before after; head -c 7 empty").out, "input\nresult\ndigraph");
}
END_TEST

START_TEST(a_report_keeps_the_mode_and_the_links_of_its_name) {
    assert_shell(
        ": >trace.json && chmod 640 trace.json && mkdir in && ln -s in/link graph.dot && ln -s new in/link");
    ceria_close(ceria_open(&(ceria_options){.trace = "trace.json", .dot = "graph.dot"}, NULL));
    ck_assert_str_eq(assert_shell("test -s trace.json -a -L graph.dot -a -L in/link && "
                                  "stat -c %%a trace.json && head -c 7 in/new")
                         .out,
                     "640\ndigraph");
}
END_TEST

START_TEST(a_report_keeps_the_owner_of_the_file_that_it_replaces) {
    const unsigned owner = geteuid() == 0 ? 65534 : geteuid();
    assert_shell(": >trace.json && chown %u trace.json", owner);
    ceria_close(ceria_open(&(ceria_options){.trace = "trace.json"}, NULL));
    assert_shell("test -s trace.json && test $(stat -c %%u trace.json) = %u", owner);
}
END_TEST

START_TEST(a_program_killed_while_it_writes_a_report_leaves_no_file) {
    const pid_t child = fork();
    if (child == 0) {
        ceria_scheduler *const s = ceria_open(&(ceria_options){.trace = "trace.json"}, NULL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 8, .rlim_max = 8});
        signal(SIGXFSZ, SIG_DFL);
        ceria_close(s);
        _exit(0);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
    ck_assert_str_eq(assert_shell("find . -name trace.json -o -name '.ceria*'").out, "");
}
END_TEST

START_TEST(a_program_gives_the_same_result_when_observed) {
    assert_shell("in=$SOURCE/examples/fft/pictures/camera.pgm; ceria-fft \"$in\" off.npy && "
                 "ceria-fft --trace trace.json --dot graph.dot \"$in\" on.npy && cmp off.npy on.npy && "
                 "dot -Tplain graph.dot | grep -q '^edge'");
    assert_trace("slices | length > 2", "true");
}
END_TEST

START_TEST(a_skipped_replay_may_have_more_buffers_than_a_job) {
    ceria_scheduler *const s = open_observed((ceria_options){.workers = 1});
    ceria_view views[60];
    assert_ok(ceria_record(s, &error), error);
    for (size_t i = 0; i < COUNT(views); i++)
        views[i] = make(s, NULL, 1), spawn_add(s, views[i], views[i]);
    ceria_graph *const graph = ceria_end_recording(s, &error);
    ceria_spawn(s, &(ceria_job){&poison, .out = {views[0]}});
    ceria_replay(s, graph, NULL);
    for (size_t i = 0; i < COUNT(views); i++)
        spawn_add(s, views[i], views[i]);
    close_observed(s);
    ck_assert_str_eq(assert_shell("grep -c '^j2 -> .* #' graph.dot").out, "60\n");
}
END_TEST

static void spawn_one_and_close(ceria_scheduler *s) {
    const ceria_view word = make(s, NULL, 1);
    spawn_add(s, word, word);
    ceria_close(s);
}

START_TEST(a_report_to_a_descriptor_follows_what_its_file_holds) {
    static const char *const forms[] = {"/dev/fd/", "/proc/self/fd/", "/dev/stderr"};
    assert_shell("echo earlier >log");
    const int descriptor = _i == 2 ? STDERR_FILENO : 77;
    ck_assert_int_eq(dup2(open("log", O_WRONLY | O_APPEND), descriptor), descriptor);
    char path[32];
    snprintf(path, sizeof path, "%s%s", forms[_i], _i == 2 ? "" : "77");
    ceria_close(open_with((ceria_options){.dot = path})); /* as when a program looks for a device */
    spawn_one_and_close(open_with((ceria_options){.dot = path}));
    ck_assert_str_eq(assert_shell("grep -E '^(earlier|digraph)' log").out, "earlier\ndigraph ceria {\n");
}
END_TEST

START_TEST(a_named_pipe_is_found_after_a_change_of_folder) {
    assert_shell("mkfifo fifo && mkdir elsewhere");
    const int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    ceria_scheduler *const s = open_with((ceria_options){.dot = "fifo"});
    ck_assert_int_eq(chdir("elsewhere"), 0);
    spawn_one_and_close(s);
    char start[8] = "";
    ck_assert(chdir("..") == 0 && read(reader, start, 7) == 7);
    ck_assert_str_eq(start, "digraph");
}
END_TEST

enum { LEVELS = 3000, SMALL_STACK = 256 << 10 };

static ceria_status descend(const ceria_call *call, void *left) {
    if (--*(int *)left > 0)
        ceria_spawn(call->scheduler, &(ceria_job){ACT(descend, left)});
    return ceria_wait_all(call->scheduler, call->error);
}

static void *observe_descent(void *left) {
    ceria_scheduler *const s = open_observed((ceria_options){.workers = 2});
    ceria_spawn(s, &(ceria_job){ACT(descend, left)});
    finish(s);
    close_observed(s);
    return NULL;
}

START_TEST(deeply_nested_children_are_reported_from_a_small_stack) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_t thread;
    int left = LEVELS;
    ck_assert_int_eq(pthread_create(&thread, &attributes, observe_descent, &left), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_stats("in 3000 of 3000 jobs");
    ck_assert_str_eq(assert_shell("grep -c cluster_of graph.dot").out, "2999\n");
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, deeply_nested_children_are_reported_from_a_small_stack);
    enum { SKIPPED = 77 };
    if (system("command -v jq && command -v gvpr") != 0) {
        puts("jq or Graphviz is not installed");
        exit(SKIPPED);
    }
    use_scratch_folder(tests);
    tcase_add_loop_test(tests, edges_follow_from_the_views_whatever_the_timing, 0, 2);
    tcase_add_loop_test(tests, updates_that_commute_have_no_edges_among_themselves, 0, 2);
    tcase_add_test(tests, children_replays_and_fused_jobs_are_shown);
    tcase_add_test(tests, a_device_has_tracks_for_its_jobs_and_its_copies);
    tcase_add_test(tests, a_device_with_timestamps_is_timed_without_a_wait_for_each_job);
    tcase_add_test(tests, the_critical_path_and_failures_are_marked);
    tcase_add_test(tests, names_stay_text);
    tcase_add_test(tests, a_full_log_keeps_the_first_jobs_and_counts_all);
    tcase_add_test(tests, a_wide_fan_in_is_followed_through_one_join_node);
    tcase_add_test(tests, the_environment_gives_each_scheduler_that_ran_jobs_a_file);
    tcase_add_test(tests, a_report_that_cannot_be_written_is_an_error);
    tcase_add_test(tests, a_skipped_replay_may_have_more_buffers_than_a_job);
    tcase_add_loop_test(tests, a_report_to_a_descriptor_follows_what_its_file_holds, 0, 3);
    tcase_add_test(tests, a_named_pipe_is_found_after_a_change_of_folder);
    tcase_add_test(tests, a_report_never_replaces_what_is_no_report);
    tcase_add_test(tests, a_report_keeps_the_mode_and_the_links_of_its_name);
    tcase_add_test(tests, a_report_keeps_the_owner_of_the_file_that_it_replaces);
    tcase_add_test(tests, a_program_killed_while_it_writes_a_report_leaves_no_file);
    tcase_add_test(tests, a_program_gives_the_same_result_when_observed);
}
