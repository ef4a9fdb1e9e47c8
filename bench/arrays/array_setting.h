/* What the two benchmarks share. Every call exits on failure. */
#ifndef BENCH_ARRAYS_ARRAY_SETTING_H
#define BENCH_ARRAYS_ARRAY_SETTING_H

#include "peers/contest.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

typedef struct setting {
    ceria_scheduler *scheduler;
    ceria_device_info device;
    int threads;
    pace how;
} setting;

static inline void must(ceria_status status, const ceria_error *error) {
    if (status != CERIA_OK)
        errx(1, "%s", error->message);
}

/* From DEVICE, THREADS and QUICK. */
static inline setting read_setting(void) {
    const char *const threads = getenv("THREADS");
    const ceria_options options = {.workers = threads ? (unsigned)strtoul(threads, NULL, 10) : 0,
                                   .device = getenv("DEVICE")};
    ceria_error error;
    setting all = {.scheduler = ceria_open(&options, &error), .how = getenv("QUICK") ? QUICK : THOROUGH};
    must(all.scheduler ? ceria_find_device(all.scheduler, "cpu", &all.device, &error) : error.status, &error);
    all.threads = (int)all.device.compute_units;
    must(ceria_find_device(all.scheduler, NULL, &all.device, &error), &error);
    return all;
}

static inline void wait_for_all(ceria_scheduler *scheduler) {
    ceria_error error;
    must(ceria_wait_all(scheduler, &error), &error);
}

/* A buffer that stays on the device. */
static inline ceria_view buffer_with(ceria_scheduler *scheduler, const void *contents, size_t bytes) {
    ceria_error error;
    const ceria_view view = ceria_alloc(scheduler, bytes);
    void *const memory = ceria_acquire(scheduler, view, &error);
    if (!memory)
        errx(1, "%s", error.message);
    memcpy(memory, contents, bytes);
    return view;
}

#endif
