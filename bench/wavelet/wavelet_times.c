/* Usage: wavelet_times THREADS DEVICE lines|LENGTH...
 * For a shape, prints the milliseconds of four levels forward, of the inverse, and of a copy that reads and
 * writes as many bytes in all, and then the working memory in inputs. For "lines", prints those of the three
 * line filters along each axis of 2048 x 2048. */
#include "peers/contest.h"

#include <ceria/wavelet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUEUED_ON_DEVICE = 20 };

typedef struct work {
    ceria_scheduler *scheduler;
    size_t threads;
    int queued; /* runs for each wait, whose cost on a GPU is near that of the copy */
    const ceria_wavelet *plan;
    const ceria_task *task;
    ceria_lines lines;
    ceria_view in, out, taps;
} work;

static ceria_error error;

static void need(ceria_status status) {
    if (status != CERIA_OK)
        errx(1, "%s", error.message);
}

static void finish(const work *job, ceria_status status) {
    need(status);
    need(ceria_wait_all(job->scheduler, &error));
}

static void run_forward(const void *context) {
    const work *const job = context;
    for (int i = 0; i < job->queued; i++)
        need(ceria_wavelet_spawn_forward(job->plan, job->in, job->out, &error));
    finish(job, CERIA_OK);
}

static void run_inverse(const void *context) {
    const work *const job = context;
    for (int i = 0; i < job->queued; i++)
        need(ceria_wavelet_spawn_inverse(job->plan, job->out, NULL, job->in, &error));
    finish(job, CERIA_OK);
}

static void run_lines(const void *context) {
    const work *const job = context;
    finish(job, ceria_filter_lines(job->scheduler, job->task, &job->lines, job->in, job->taps, job->taps,
                                   job->out, &error));
}

/* One memcpy for each thread, which lets it bypass the caches. */
static ceria_status copy_share(const ceria_call *call) {
    const size_t share = call->in[0].row_bytes / call->range[0], first = call->begin[0] * share;
    memcpy((char *)call->out[0].data + first, (const char *)call->in[0].data + first,
           (call->end[0] - call->begin[0]) * share);
    return CERIA_OK;
}

static void run_copy(const void *context) {
    static const ceria_arg args[] = {{CERIA_INPUT, "from", "uint4", .size = 16},
                                     {CERIA_OUTPUT, "to", "uint4", .size = 16, .flags = CERIA_OVERWRITES}};
    static const char *const source[] = {"", NULL};
    static const ceria_task copy = {
        "copy", args, 2, .run = copy_share, .source = source, .body = "to[x] = from[x];"};
    const work *const job = context;
    for (int i = 0; i < job->queued; i++)
        ceria_spawn(job->scheduler,
                    &(ceria_job){&copy, .in = {job->in}, .out = {job->out},
                                 .range = {job->threads ? job->threads : job->in.row_bytes / 16}});
    finish(job, CERIA_OK);
}

static ceria_view make_values(ceria_scheduler *scheduler, size_t bytes) {
    const ceria_view view = ceria_alloc(scheduler, bytes);
    float *const values = ceria_acquire(scheduler, view, &error);
    if (!values)
        errx(1, "%s", error.message);
    for (size_t i = 0; i < bytes / sizeof(float); i++)
        values[i] = (float)drand48();
    return view;
}

static double resident_bytes(void) {
    FILE *const file = fopen("/proc/self/statm", "r");
    char line[256];
    if (!file || !fgets(line, sizeof line, file))
        err(1, "/proc/self/statm");
    fclose(file);
    return strtod(line + strcspn(line, " "), NULL) * (double)sysconf(_SC_PAGESIZE);
}

static void time_transform(work job, char **lengths, size_t rank) {
    ceria_wavelet_options options = {.levels = 4};
    size_t bytes = sizeof(float);
    for (size_t axis = 0; axis < rank; axis++)
        bytes *= options.shape[axis] = strtoul(lengths[axis], NULL, 10);
    ceria_wavelet *const plan = ceria_wavelet_plan(job.scheduler, &options, &error);
    if (!plan)
        errx(1, "%s", error.message);
    job.plan = plan;
    job.in = make_values(job.scheduler, bytes);
    job.out = make_values(job.scheduler, ceria_pyramid_bytes(plan));
    work copying = job;
    copying.in = make_values(job.scheduler, (bytes + job.out.row_bytes) / 32 * 16);
    copying.out = make_values(job.scheduler, copying.in.row_bytes);

    const double before = resident_bytes();
    contender all[] = {
        {run_forward, .context = &job}, {run_inverse, .context = &job}, {run_copy, .context = &copying}};
    time_contenders(all, 3, THOROUGH);
    printf("%g %g %g %g\n", all[0].milliseconds / job.queued, all[1].milliseconds / job.queued,
           all[2].milliseconds / job.queued, (resident_bytes() - before) / (double)bytes);
    ceria_wavelet_free(plan);
}

static void time_lines(work job) {
    enum { SIDE = 2048, TAPS = 10 };
    const ceria_task *const tasks[] = {&ceria_colfilter, &ceria_coldfilt, &ceria_colifilt};
    job.in = make_values(job.scheduler, sizeof(float[SIDE][SIDE]));
    job.out = make_values(job.scheduler, 2 * sizeof(float[SIDE][SIDE]));
    job.taps = make_values(job.scheduler, sizeof(float[TAPS]));
    for (size_t i = 0; i < 6; i++) {
        job.task = tasks[i / 2];
        job.lines = (ceria_lines){{SIDE, SIDE}, i % 2, .taps = i < 2 ? 7 : TAPS};
        contender one = {run_lines, .context = &job};
        time_contenders(&one, 1, THOROUGH);
        printf("%g\n", one.milliseconds);
    }
}

int main(int argc, char **argv) {
    if (argc < 4 || argc > 3 + CERIA_MAX_RANK)
        errx(2, "needs THREADS, DEVICE, and 'lines' or 1 to 3 lengths");
    const ceria_options options = {.workers = (unsigned)strtoul(argv[1], NULL, 10), .device = argv[2]};
    const bool on_cpu = strcmp(argv[2], "cpu") == 0;
    const work job = {ceria_open(&options, &error), .threads = on_cpu ? options.workers : 0,
                      .queued = on_cpu ? 1 : QUEUED_ON_DEVICE};
    if (!job.scheduler)
        errx(1, "%s", error.message);
    if (strcmp(argv[3], "lines") == 0)
        time_lines(job);
    else
        time_transform(job, argv + 3, (size_t)argc - 3);
    ceria_close(job.scheduler);
}
