/* Whether waits and CPU jobs go on beside long jobs on an OpenCL device. The CPU's jobs sleep, so that a
 * device that runs on the same cores is not slowed. */
#include "groups.h"

#include <ceria/layer_support.h>
#include <stdlib.h>
#include <time.h>

enum { WORKERS = 2, NAPS = 40, NAP_MILLISECONDS = 10, ROUNDS = 5 };

CERIA_KERNEL(churn, (OUT(uint32_t, v), PARAM(uint32_t, turns)), {
    uint32_t word = v[0] | 1;
    for (uint32_t i = 0; i < turns; i++)
        word = (word ^ word >> 7) * 2654435761U;
    v[0] = word;
});

static void sleep_for(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

static ceria_status run_nap(const ceria_call *call) {
    (void)call;
    sleep_for(NAP_MILLISECONDS);
    return CERIA_OK;
}

static const ceria_task nap = {.name = "nap", .run = run_nap};

static ceria_scheduler *scheduler;
static ceria_view views[3];
static double turns_per_millisecond;

static double now(void) {
    return 1e-6 * (double)ceria_nanoseconds();
}

static ceria_handle spawn_churn(ceria_view view, double milliseconds) {
    const churn_params params = {(uint32_t)(milliseconds * turns_per_millisecond)};
    return ceria_spawn(
        scheduler,
        &(ceria_job){.task = &churn, .out = {view}, .params = &params, .range = {1}, .device = "opencl"});
}

static double time_churn(double milliseconds) {
    const double start = now();
    spawn_churn(views[0], milliseconds);
    wait_for_all(scheduler);
    return now() - start;
}

static double time_wait(int has_timeout) {
    const ceria_handle slow = spawn_churn(views[0], 100);
    sleep_for(20);
    const double start = now();
    const ceria_job unrelated = {.task = &step, .out = {views[2]}, .range = {1}};
    const ceria_status status = has_timeout ? ceria_wait_timeout(scheduler, slow, 0.001, NULL)
                                            : ceria_wait(scheduler, ceria_spawn(scheduler, &unrelated), NULL);
    const double elapsed = now() - start;
    if (status != (has_timeout ? CERIA_TIMEOUT : CERIA_OK))
        errx(1, "a wait gave: %s", ceria_status_text(status));
    wait_for_all(scheduler);
    return elapsed;
}

enum { ON_DEVICE = 1, ON_CPU = 2, WITH_READERS = 4 };

static double time_mix(int parts) {
    const double start = now();
    for (size_t i = 0; i < 2 && parts & ON_DEVICE; i++)
        spawn_churn(views[i], 100);
    for (size_t i = 0; i < 2 && parts & WITH_READERS; i++)
        spawn_step(scheduler, &step, views[i], "cpu");
    for (size_t i = 0; i < NAPS && parts & ON_CPU; i++)
        ceria_spawn(scheduler, &(ceria_job){.task = &nap});
    wait_for_all(scheduler);
    return now() - start;
}

static int compare(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_of(double (*measure)(int), int argument) {
    double times[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++)
        times[i] = measure(argument);
    qsort(times, ROUNDS, sizeof *times, compare);
    return times[ROUNDS / 2];
}

void time_overlap(void) {
    static uint32_t words[3];
    scheduler = open_scheduler((ceria_options){.workers = WORKERS});
    for (size_t i = 0; i < 3; i++)
        views[i] = ceria_wrap(scheduler, &words[i], sizeof *words);
    time_churn(0); /* builds the kernel */
    turns_per_millisecond = 1e4;
    for (int i = 0; i < 3; i++)
        turns_per_millisecond *= 50 / time_churn(50);

    printf("\nbeside a device job of 100 ms, in ms: a wait for a CPU job %.2f, ", median_of(time_wait, 0));
    printf("a timeout of 1 ms %.2f\n", median_of(time_wait, 1));
    const double device = median_of(time_mix, ON_DEVICE), cpu = median_of(time_mix, ON_CPU);
    const double perfect = device > cpu ? device : cpu;
    printf("the device's jobs alone %.0f ms, the CPU's alone %.0f ms\n", device, cpu);
    for (int readers = 0; readers <= WITH_READERS; readers += WITH_READERS) {
        const double both = median_of(time_mix, ON_DEVICE | ON_CPU | readers);
        printf("both, %s CPU readers of the device's results: %.0f ms, %.2f of perfect overlap\n",
               readers ? "with" : "without", both, both / perfect);
    }
    ceria_close(scheduler);
}
