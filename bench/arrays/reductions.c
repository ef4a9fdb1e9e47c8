/* Times reductions against OpenMP, oneTBB and a plain read of the same bytes, or on a device against a kernel
 * that reads them. */
#include "array_setting.h"
#include "reduce_peers.h"
#include "support/random.h"

#include <ceria/reduce.h>
#include <math.h>
#include <stdio.h>

CERIA_HELPERS(
    adding, static inline float add(float a, float b) { return a + b; });
CERIA_REDUCTION(own_squares, float, add, CERIA_COMMUTES, (USES(adding), IN(float, a, OWN_ELEMENT)),
                { return a[x] * a[x]; });

static const struct {
    const char *name;
    const ceria_reduction *reduction;
    size_t bytes; /* for each index */
} works[] = {
    [SUM] = {"sum", &ceria_sum_f32, 4},
    [SQUARES] = {"squares", &own_squares, 4},
    [DOT] = {"dot", &ceria_dot_f32, 8},
    [MINIMUM] = {"minimum", &ceria_minimum_f32, 4},
    [MINIMUM_INDEX] = {"index", &ceria_minimum_index_f32, 4},
    [VARIANCE] = {"variance", &ceria_moments_f32, 4},
    [SUM_DOUBLES] = {"doubles", &ceria_sum_f64, 8},
    [SUM_INTS] = {"ints", &ceria_sum_i32, 4},
};

typedef union value {
    float single;
    double twice;
    int64_t whole;
    ceria_found_f32 found;
    ceria_moments moments;
} value;

typedef struct race {
    setting all;
    peer_work work;
    size_t count;
    const void *in[2];
    ceria_view views[2], whole, result;
    int threads, streams; /* a peer's */
} race;

static double reduce_in_ceria(const race *job) {
    value got;
    ceria_error error;
    const ceria_reduce_options options = {.reduction = works[job->work].reduction, .extent = {job->count}};
    must(ceria_reduce(job->all.scheduler, &options, job->in, &got, &error), &error);
    return job->work == MINIMUM_INDEX ? (double)got.found.index
           : job->work == VARIANCE    ? got.moments.variance
           : job->work == SUM_DOUBLES ? got.twice
           : job->work == SUM_INTS    ? (double)got.whole
                                      : got.single;
}

static void run_ceria(const void *context) {
    reduce_in_ceria(context);
}

static void spawn_ceria(const void *context) {
    const race *const job = context;
    ceria_error error;
    const ceria_reduce_options options = {.reduction = works[job->work].reduction, .extent = {job->count}};
    must(ceria_reduce_spawn(job->all.scheduler, &options, job->views, job->result, &error), &error);
    wait_for_all(job->all.scheduler);
}

static void run_openmp(const void *context) {
    const race *const job = context;
    reduce_in_openmp(job->work, job->in[0], job->in[1], job->count, job->threads);
}

static void run_tbb(const void *context) {
    const race *const job = context;
    reduce_in_tbb(job->work, job->in[0], job->in[1], job->count, job->threads);
}

static void run_read(const void *context) {
    const race *const job = context;
    read_in_openmp(job->in[0], job->count * works[job->work].bytes, job->threads, job->streams);
}

/* The data never has that value, which the compiler cannot know. */
CERIA_KERNEL(read_words, (IN(uint64_t, words), OUT(uint64_t, found)), {
    if ((words[x] & words[x + width]) == UINT64_MAX)
        found[0] = x;
});

static void spawn_read(const void *context) {
    const race *const job = context;
    ceria_spawn(job->all.scheduler, &(ceria_job){.task = &read_words,
                                                 .in = {job->whole},
                                                 .out = {job->result},
                                                 .range = {job->whole.row_bytes / 16}});
    wait_for_all(job->all.scheduler);
}

static void race_on_device(const race *job) {
    contender both[] = {{.run = spawn_ceria, .context = job}, {.run = spawn_read, .context = job}};
    time_contenders(both, 2, job->all.how);
    printf("%-9s %10zu %10s %10.2f %10s %10s %6s %8.0f%%\n", works[job->work].name, job->count, "-",
           1e3 * both[0].milliseconds, "-", "-", "-", 100 * both[1].milliseconds / both[0].milliseconds);
}

/* The peers may use one thread or all, but one is no use on a large array, where the reading is timed
 * instead. */
static void race_on_cpu(const race *job) {
    enum { LARGE = 10000000 };
    const bool is_large = job->count >= LARGE;
    race one = *job, every = *job, spread = *job;
    one.threads = every.streams = 1;
    every.threads = spread.threads = job->all.threads;
    spread.streams = 4;
    contender all[] = {{.run = run_ceria, .context = job},
                       {.run = spawn_ceria, .context = job},
                       {.run = run_openmp, .context = &every},
                       {.run = run_tbb, .context = &every},
                       {.run = is_large ? run_read : run_openmp, .context = is_large ? &every : &one},
                       {.run = is_large ? run_read : run_tbb, .context = is_large ? &spread : &one}};
    time_contenders(all, sizeof all / sizeof *all, job->all.how);
    const double ceria = all[0].milliseconds;
    const double openmp = fmin(all[2].milliseconds, all[is_large ? 2 : 4].milliseconds);
    const double tbb = fmin(all[3].milliseconds, all[is_large ? 3 : 5].milliseconds);
    printf("%-9s %10zu %10.2f %10.2f %10.2f %10.2f %6.2f", works[job->work].name, job->count, 1e3 * ceria,
           1e3 * all[1].milliseconds, 1e3 * openmp, 1e3 * tbb, fmin(openmp, tbb) / ceria);
    if (is_large)
        printf(" %8.0f%%", 100 * fmin(all[4].milliseconds, all[5].milliseconds) / ceria);
    putchar('\n');
}

static void fill(peer_work work, void *memory, size_t bytes) {
    uint64_t state = 1;
    for (size_t i = 0; i < bytes / (work == SUM_DOUBLES ? 8 : 4); i++) {
        const double fraction = random_fraction(&state);
        if (work == SUM_DOUBLES)
            ((double *)memory)[i] = fraction;
        else if (work == SUM_INTS)
            ((int32_t *)memory)[i] = (int32_t)(1e6 * fraction);
        else
            ((float *)memory)[i] = (float)fraction;
    }
}

static void time_case(setting all, peer_work work, const char *memory, size_t count) {
    const size_t bytes = count * works[work].bytes;
    race job = {.all = all, .work = work, .count = count, .in = {memory, memory + bytes / 2}};
    /* The peers' float sums are off by some per cent on the largest arrays. */
    const double want = reduce_in_tbb(work, job.in[0], job.in[1], count, all.threads),
                 got = reduce_in_ceria(&job);
    if (!(fabs(got - want) <= 0.05 * fabs(want)))
        errx(1, "%s of %zu: Ceria gives %g, and oneTBB %g", works[work].name, count, got, want);
    job.whole = all.device.is_host ? ceria_wrap_const(all.scheduler, memory, bytes)
                                   : buffer_with(all.scheduler, memory, bytes);
    job.views[0] = job.whole;
    job.views[1] = ceria_slice(job.whole, bytes / 2, bytes / 2);
    job.result = ceria_alloc(all.scheduler, sizeof(value));
    (all.device.is_host ? race_on_cpu : race_on_device)(&job);
    ceria_free(all.scheduler, job.whole);
    ceria_free(all.scheduler, job.result);
}

int main(int argc, char **argv) {
    if (argc < 3)
        errx(2, "Usage: reductions NAME,... COUNT...");
    const setting all = read_setting();
    size_t most = 0;
    for (int i = 2; i < argc; i++)
        most = (size_t)fmax((double)most, strtod(argv[i], NULL));
    char *const memory = getenv("HUGE_PAGES") ? allocate_huge(8 * most) : malloc(8 * most + 1);
    if (!memory)
        errx(1, "no memory for %zu elements", most);
    printf("%-9s %10s %10s %10s %10s %10s %6s %9s\n", "case", "elements", "Ceria us", "as a job", "OpenMP",
           "oneTBB", "ratio", "of a read");
    for (char *rest = argv[1], *name; (name = strsep(&rest, ","));) {
        size_t work = 0;
        while (strcmp(works[work].name, name) != 0)
            if (++work == sizeof works / sizeof *works)
                errx(2, "there is no reduction '%s'", name);
        fill((peer_work)work, memory, most * works[work].bytes);
        for (int i = 2; i < argc; i++)
            time_case(all, (peer_work)work, memory, (size_t)strtod(argv[i], NULL));
    }
    ceria_close(all.scheduler);
    free(memory);
}
