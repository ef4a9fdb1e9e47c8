/* Placement, splitting and streaming. */
#include "groups.h"
#include "scheduler/mock_device.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

typedef struct series {
    ceria_scheduler *scheduler;
    const ceria_task *task;
    const char *device;
    ceria_view view;
    size_t jobs;    /* in a run, so that occasional trials count in its time */
    bool goes_home; /* wrapped memory, and a wait after each job */
} series;

static void run_series(const void *context) {
    const series *const it = context;
    for (size_t i = 1; i <= it->jobs; i++) {
        spawn_step(it->scheduler, it->task, it->view, it->device);
        if (it->goes_home || i == it->jobs)
            wait_for_all(it->scheduler);
    }
}

static void warm_up(void (*run)(const void *), const void *context, size_t runs, double seconds) {
    const double end = omp_get_wtime() + seconds;
    for (size_t i = 0; i < runs || omp_get_wtime() < end; i++)
        run(context);
}

/* Each contender has a scheduler of its own, so the CPU's knows nothing of devices. Fusion is off, since it
 * would turn the CPU's series into other work. */
static void compare_any(size_t kibibytes, const ceria_task *task, const char *device,
                        const ceria_backend *const *backends, bool goes_home) {
    enum { WARM_UP_JOBS = 24, RUN_KIB = 1 << 16, MOST_JOBS = 1024 };
    const size_t bytes = kibibytes << 10,
                 jobs = (size_t)fmin(ceil((double)RUN_KIB / (double)kibibytes), MOST_JOBS);
    const char *const devices[] = {"cpu", device, "any"};
    void *const memory = goes_home ? allocate_huge(bytes) : NULL;
    series runs[3];
    contender all[3];
    for (size_t i = 0; i < 3; i++) {
        ceria_scheduler *const scheduler = open_scheduler(
            (ceria_options){.device = i ? device : NULL, .backends = backends, .no_fusion = true});
        runs[i] = (series){
            scheduler,  task,
            devices[i], goes_home ? ceria_wrap(scheduler, memory, bytes) : ceria_alloc(scheduler, bytes),
            jobs,       goes_home};
        all[i] = (contender){.run = run_series, .context = &runs[i]};
    }
    warm_up(run_series, &runs[1], 1, 0);
    warm_up(run_series, &runs[2], WARM_UP_JOBS / jobs, 0.5);
    time_contenders(all, 3, THOROUGH);
    double times[3];
    for (size_t i = 0; i < 3; i++) {
        times[i] = all[i].milliseconds * 1e3 / (double)jobs;
        ceria_close(runs[i].scheduler);
    }
    free(memory);
    const double best = fmin(times[0], times[1]);
    printf("%-10s %9zu %12.2f %12.2f %12.2f %6.2f%s\n", goes_home ? "goes home" : "stays", kibibytes,
           times[0], times[1], times[2], times[2] / best, times[2] <= 1.1 * best + 2 ? "" : "   missed");
}

void time_any(size_t kibibytes) {
    for (int goes_home = 0; goes_home < 2; goes_home++)
        compare_any(kibibytes, &step, "opencl", NULL, goes_home);
}

static ceria_status do_nothing(const ceria_call *call) {
    (void)call;
    return CERIA_OK;
}

/* A mock that sleeps in place of the work, and so leaves the cores to the CPU. */
static const ceria_task *throttled_step(bool has_cpu_body) {
    static ceria_task task;
    task = step;
    task.name = "special";
    task.run = has_cpu_body ? step.run : NULL;
    mock.own_body = do_nothing;
    return &task;
}

static ceria_status describe_first(size_t index, ceria_device_info *info, ceria_error *error) {
    return mock_backend.describe(index ? SIZE_MAX : 0, info, error);
}

/* Like a GPU: quick at its work, slow to start on it, and far from the host's memory. */
void time_any_with_mock(size_t kibibytes) {
    ceria_backend single = mock_backend;
    single.describe = describe_first;
    mock.traits[0] = (mock_traits){.is_lazy = true, .per_launch = 6000, .per_index = 0.02};
    for (int goes_home = 0; goes_home < 2; goes_home++)
        compare_any(kibibytes, throttled_step(true), "mock", (const ceria_backend *[]){&single, NULL},
                    goes_home);
}

void time_split(void) {
    static const double ratios[] = {1.5, 3, 10};
    static const char *const devices[] = {"mock:0", "mock:1", "any"};
    printf("\n%-12s %9s %9s %9s %12s   (ms a job; goal: 0.85)\n", "speeds", "quick", "slow", "split",
           "of their sum");
    for (size_t r = 0; r < sizeof ratios / sizeof *ratios; r++) {
        mock.traits[0] = (mock_traits){.is_lazy = true, .per_launch = 6000, .per_index = 5};
        mock.traits[1] = (mock_traits){.is_lazy = true, .per_launch = 6000, .per_index = 5 * ratios[r]};
        ceria_scheduler *const scheduler = open_scheduler((ceria_options){.backends = mock_backends});
        series runs[3];
        contender all[3];
        for (size_t i = 0; i < 3; i++) {
            runs[i] = (series){
                scheduler, throttled_step(false), devices[i], ceria_alloc(scheduler, 4 << 20), 4, false};
            all[i] = (contender){.run = run_series, .context = &runs[i]};
        }
        warm_up(run_series, &runs[2], 6, 0);
        time_contenders(all, 3, QUICK);
        ceria_close(scheduler);
        printf("%4g to 1    %9.2f %9.2f %9.2f %12.2f\n", ratios[r], all[0].milliseconds / 4,
               all[1].milliseconds / 4, all[2].milliseconds / 4,
               1 / all[2].milliseconds / (1 / all[0].milliseconds + 1 / all[1].milliseconds));
    }
}

CERIA_KERNEL(blur, (IN(float, src, HALO(1)), OUT(float, dst, OWN_ELEMENT, OVERWRITES)), {
    dst[y * width + x] =
        src[(y - (y > 0)) * width + x] + src[y * width + x] + src[(y + (y + 1 < height)) * width + x];
});

enum { SIDE = 4096, PICTURE_BYTES = sizeof(float) * SIDE * SIDE };

typedef struct blurring {
    ceria_scheduler *scheduler;
    ceria_job job;
} blurring;

static void run_blur(const void *context) {
    const blurring *const it = context;
    ceria_spawn(it->scheduler, &it->job);
    wait_for_all(it->scheduler);
}

void time_stream(void) {
    const ceria_backend *const cell = ceria_load_backend("./cell.so", NULL);
    if (!cell)
        errx(1, "cell.so does not load");
    ceria_scheduler *const scheduler =
        open_scheduler((ceria_options){.backends = (const ceria_backend *[]){cell, NULL}});
    float *const pixels = allocate_huge(PICTURE_BYTES);
    for (size_t i = 0; i < (size_t)SIDE * SIDE; i++)
        pixels[i] = (float)(i % 251);
    const ceria_view in = ceria_wrap_const(scheduler, pixels, PICTURE_BYTES);
    blurring runs[2];
    contender all[2];
    for (size_t i = 0; i < 2; i++) {
        runs[i] = (blurring){scheduler,
                             {.task = &blur,
                              .in = {in},
                              .out = {ceria_alloc(scheduler, PICTURE_BYTES)},
                              .range = {SIDE, SIDE},
                              .device = i ? "cell" : "cpu"}};
        all[i] = (contender){.run = run_blur, .context = &runs[i]};
    }
    time_contenders(all, 2, THOROUGH);
    if (memcmp(ceria_acquire(scheduler, runs[0].job.out[0], NULL),
               ceria_acquire(scheduler, runs[1].job.out[0], NULL), PICTURE_BYTES) != 0)
        errx(1, "the streamed stencil gave a wrong result");
    ceria_close(scheduler);
    free(pixels);
    printf("\nstencil of 64 MiB, ms: through 256 KiB %.1f, on the CPU %.1f\n", all[1].milliseconds,
           all[0].milliseconds);
}
