#include "command/run.h"

#include "command/progress.h"

#include <ceria/native.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

/* Starting a device and building its kernels can take a second. */
static const double SECONDS_WORTH_A_GPU = 3;

static ceria_error report_error;
static bool has_chosen_gpu; /* which `--device auto` does only once */

ceria_options scheduler_options(const run_options *run) {
    return (ceria_options){.tasks = run->tasks,
                           .workers = run->workers,
                           .device = run->device,
                           .trace = run->trace,
                           .dot = run->dot,
                           .report_error = &report_error};
}

/* Other programs may have filled its memory. */
static ceria_scheduler *open_gpu(ceria_options options, size_t bytes) {
    options.device = "opencl";
    ceria_scheduler *const scheduler = ceria_open(&options, NULL);
    ceria_device_info device;
    if (scheduler && ceria_find_device(scheduler, NULL, &device, NULL) == CERIA_OK && device.is_gpu &&
        bytes <= device.max_buffer_bytes &&
        ceria_check_device_memory(scheduler, NULL, bytes, NULL) == CERIA_OK)
        return scheduler;
    ceria_close(scheduler);
    return NULL;
}

ceria_scheduler *open_scheduler(const run_options *run, workload work, ceria_error *error) {
    const ceria_options options = scheduler_options(run);
    ceria_scheduler *const scheduler = ceria_open(&options, error);
    ceria_device_info cpu;
    if (!scheduler || run->device || run->uses_streams || has_chosen_gpu ||
        ceria_find_device(scheduler, "cpu", &cpu, NULL) != CERIA_OK ||
        work.core_seconds * (run->repeats + 1) < SECONDS_WORTH_A_GPU * (double)cpu.compute_units)
        return scheduler;

    ceria_scheduler *const gpu = open_gpu(options, work.bytes);
    if (!gpu)
        return scheduler;
    ceria_close(scheduler);
    has_chosen_gpu = true;
    return gpu;
}

static int compare_times(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *times, size_t count) {
    qsort(times, count, sizeof *times, compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

ceria_status run_computation(ceria_scheduler *scheduler, const run_options *run, computation *spawn,
                             void *context, double *milliseconds, ceria_error *error) {
    double *const times = calloc(run->repeats + 1, sizeof *times);
    if (!times)
        return ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory");
    ceria_status status = CERIA_OK;
    for (unsigned i = 0; status == CERIA_OK && i <= run->repeats; i++) {
        show_progress(i == 0 ? "computing" : "computing: run %u of %u", i, run->repeats);
        const uint64_t start = uv_hrtime();
        status = spawn(context, error);
        if (status == CERIA_OK)
            status = ceria_wait_all(scheduler, error);
        times[i] = (double)(uv_hrtime() - start) * 1e-6;
    }
    *milliseconds = run->repeats ? median(times + 1, run->repeats) : times[0];
    free(times);
    return status;
}

int end_command(const command *program, const run_options *run, ceria_status status, double milliseconds,
                const ceria_error *error) {
    end_progress();
    if (status != CERIA_OK || report_error.status != CERIA_OK) {
        fprintf(stderr, "%s: %s\n", program->name, status ? error->message : report_error.message);
        return EXIT_FAILURE;
    }
    if (run->print_time)
        fprintf(stderr, "compute_ms=%.3f\n", milliseconds);
    return EXIT_SUCCESS;
}

/* A plan's kernels cannot move to the CPU in the middle of a run, and a GPU that fails loses its data. */
int run_command(const command *program, const run_options *run, command_work *work, const void *settings) {
    ceria_error error;
    double milliseconds = 0;
    ceria_status status = work(settings, &milliseconds, &error);
    if (has_chosen_gpu && status != CERIA_OK && status != CERIA_SYSTEM_ERROR) {
        const ceria_error first = error;
        milliseconds = 0;
        if ((status = work(settings, &milliseconds, &error)) == CERIA_OK)
            print_beside_progress("%s: warning: the CPU did the work, because the GPU could not: %s\n",
                                  program->name, first.message);
    }
    return end_command(program, run, status, milliseconds, &error);
}
