/* Measures one case on the runtime that it is linked with, checks the results, and prints one number. */
#include "runtime.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_OFFERED = 3, METG_NODES = 4096, MAX_STEPS = 1 << 16, LOOPS_AT_ONCE = 100, LONG_LOOP = 500000 };

static int threads;
static const graph *tasks;

static void require(bool is_offered) {
    if (!is_offered)
        _Exit(NOT_OFFERED);
}

static int number_in(const char *text) {
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    if (number < 1 || number > 1 << 24 || *end)
        give_up("expected a number from 1 to 16777216");
    return (int)number;
}

/* ---- Graphs ---- */

static void run_once(void) {
    (under_test.run_with_edges ? under_test.run_with_edges : under_test.run_inferred)(tasks);
}

static void run_inferred(void) {
    under_test.run_inferred(tasks);
}

typedef void action(void);

/* Readies a graph for one of the ways to run it, and returns that way. */
static action *prepared(const graph *made, const char *way) {
    tasks = made;
    if (under_test.prepare)
        under_test.prepare(tasks);
    if (strcmp(way, "once") == 0)
        return run_once;
    if (strcmp(way, "inferred") == 0) {
        require(under_test.run_inferred && tasks->nodes[tasks->count - 1].read_count <= MAX_EDGES);
        return run_inferred;
    }
    if (strcmp(way, "replay") != 0)
        give_up("a graph is run as once, replay or inferred");
    require(under_test.record);
    under_test.record(tasks);
    return under_test.replay;
}

static double empty_jobs(const char *way, const char *shape) {
    action *const run = prepared(make_graph(shape, EMPTY_NODES), way);
    const double seconds = median_seconds(run, NULL);
    set_work(1);
    run();
    check_graph();
    return 1e9 * seconds / EMPTY_NODES;
}

static void spin_long(void) {
    spin(1L << 20);
}

/* STEP_NS shares one measurement among the runtimes. */
static double step_ns(const char *unused, const char *also_unused) {
    (void)unused, (void)also_unused;
    const char *const given = getenv("STEP_NS");
    return given ? strtod(given, NULL) : 1e9 * median_seconds(spin_long, NULL) / (1L << 20);
}

/* Finds by bisection the jobs with which the threads spend half of their time in spin(). A job's share of the
 * threads' time is then twice its work. */
static double metg(const char *way, const char *shape) {
    const double step = step_ns(NULL, NULL);
    action *const run = prepared(make_graph(shape, METG_NODES), way);
    struct {
        double steps, efficiency;
    } low = {1, 0}, high = {MAX_STEPS, 0};
    for (int bisection = 0; bisection < 6; bisection++) {
        const double steps = round(sqrt(low.steps * high.steps));
        set_work((long)steps);
        const double efficiency = steps * step * METG_NODES / (1e9 * median_seconds(run, NULL) * threads);
        check_graph();
        (efficiency < 0.5 ? &low : &high)->steps = steps;
        (efficiency < 0.5 ? &low : &high)->efficiency = efficiency;
    }
    if (high.efficiency == 0)
        return INFINITY;
    const double share = (0.5 - low.efficiency) / (high.efficiency - low.efficiency);
    return 2 * step * (low.steps + share * (high.steps - low.steps));
}

static double cholesky(const char *tile, const char *order) {
    const int side = number_in(tile);
    if (number_in(order) % side || number_in(order) / side > 256)
        give_up("the matrix must be whole tiles, at most 256 a side");
    action *const run =
        prepared(make_cholesky(number_in(order) / side, side), under_test.run_inferred ? "inferred" : "once");
    const double seconds = median_seconds(run, reset_cholesky);
    check_cholesky();
    return 1e3 * seconds;
}

/* ---- A busy machine ---- */

/* Starts a process that spins on the last of our processors, and dies with us. */
static pid_t start_rival(void) {
    cpu_set_t allowed, last;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        give_up("cannot read the affinity");
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed)) {
            CPU_ZERO(&last);
            CPU_SET(cpu, &last);
        }
    const pid_t parent = getpid(), rival = fork();
    if (rival < 0)
        give_up("cannot fork");
    if (rival > 0)
        return rival;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sched_setaffinity(0, sizeof last, &last);
    raise(SIGSTOP);
    while (getppid() == parent)
        spin(1L << 20);
    _Exit(0);
}

static pid_t rival;

static double busy(const char *way, const char *nodes) {
    action *const run = prepared(make_graph("stencil16", number_in(nodes)), way);
    set_work(2000);
    const double quiet = mean_seconds(run);
    kill(rival, SIGCONT);
    const double disturbed = mean_seconds(run);
    kill(rival, SIGKILL);
    waitpid(rival, NULL, 0);
    check_graph();
    return disturbed / quiet;
}

/* ---- Recursion and loops ---- */

static int size;
static long result, runs;
static float *values;

static void run_fibonacci(void) {
    result = under_test.fibonacci(size);
}

static double fibonacci(const char *n, const char *unused) {
    (void)unused;
    require(under_test.fibonacci);
    size = number_in(n);
    const double seconds = median_seconds(run_fibonacci, NULL);
    if (result != lround(pow((1 + sqrt(5)) / 2, size) / sqrt(5)))
        give_up("the Fibonacci number is wrong");
    return 1e3 * seconds;
}

static void add_one(size_t begin, size_t end, void *data) {
    float *const floats = data;
    for (size_t i = begin; i < end; i++)
        floats[i] += 1;
}

static int loops_at_once(void) {
    return size < LONG_LOOP ? LOOPS_AT_ONCE : 1;
}

static void run_loops(void) {
    for (int i = 0; i < loops_at_once(); i++, runs++)
        under_test.parallel_loop((size_t)size, add_one, values);
}

static void check_values(size_t count, float expected) {
    for (size_t i = 0; i < count; i++)
        if (values[i] != expected)
            give_up("a value is wrong");
}

static double loop(const char *count, const char *unused) {
    (void)unused;
    require(under_test.parallel_loop);
    size = number_in(count);
    values = allocate((size_t)size * sizeof *values);
    const double seconds = median_seconds(run_loops, NULL);
    check_values((size_t)size, (float)runs);
    return 1e9 * seconds / loops_at_once();
}

static void run_pipeline(void) {
    under_test.pipeline(values);
}

static double pipeline(const char *unused, const char *also_unused) {
    (void)unused, (void)also_unused;
    require(under_test.pipeline);
    const size_t count = (size_t)PIPELINE_WIDTH * PIPELINE_ROWS;
    values = allocate(count * sizeof *values);
    memset(values, 0, count * sizeof *values);
    run_pipeline();
    float expected = 0;
    for (int stage = 1; stage <= PIPELINE_STAGES; stage++)
        expected = expected / 2 + (float)stage;
    check_values(count, expected);
    return 1e3 * median_seconds(run_pipeline, NULL);
}

static double measure(char *name) {
    static const struct {
        const char *name;
        double (*measure)(const char *, const char *);
    } kinds[] = {{"empty", empty_jobs},    {"step", step_ns}, {"metg", metg},         {"cholesky", cholesky},
                 {"fibonacci", fibonacci}, {"loop", loop},    {"pipeline", pipeline}, {"busy", busy}};
    const char *const kind = strsep(&name, "/"), *const first = name ? strsep(&name, "/") : "";
    /* Before there are threads, whose pages a fork would make them copy. */
    if (strcmp(kind, "busy") == 0)
        waitpid(rival = start_rival(), NULL, WUNTRACED);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(kinds[i].name, kind) == 0) {
            under_test.start(threads);
            return kinds[i].measure(first, name ? name : "");
        }
    require(under_test.own_case);
    return under_test.own_case(kind, first, threads);
}

int main(int argc, char **argv) {
    if (argc != 3)
        give_up("give a case from bench/scheduler/targets and a number of threads");
    threads = number_in(argv[2]);
    printf("%.5g\n", measure(argv[1]));
    fflush(stdout);
    _Exit(EXIT_SUCCESS); /* the runtime is still up */
}
