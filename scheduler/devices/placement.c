/* Estimates a job's transfers, runs it on the target that perf_model.c chooses, and records how long it took.
 */
#include "placement.h"

#include "coherence.h"
#include "copies.h"
#include "perf_model.h"
#include "transfer.h"

#include <math.h>
#include <stdlib.h>

/* Loading drivers and starting a device takes a good part of this, so shorter runs stay on the CPU. */
static const double WORTH_A_SEARCH = 0.5e9;

static ceria__perf_model *perf_model_of(ceria__devices *devices) {
    ceria__perf_model *known = atomic_load(&devices->perf_model);
    if (known)
        return known;
    ceria__perf_model *const fresh = calloc(1, sizeof *fresh);
    if (atomic_compare_exchange_strong(&devices->perf_model, &known, fresh))
        return fresh;
    free(fresh);
    return known;
}

typedef struct placement {
    ceria__worker *worker;
    ceria__devices *devices;
    ceria__perf_model *perf_model;
    ceria__attempt *attempt;
    ceria__estimate estimate;
    ceria__choice choice;
} placement;

static ceria__device *device_of(const placement *job, unsigned target) {
    return target >= CERIA__ON_DEVICE ? job->devices->open[target - CERIA__ON_DEVICE] : NULL;
}

static double backlog_of(const ceria__device *device) {
    const uint64_t until = device ? ceria__load_relaxed(&device->busy_until) : 0;
    return until ? fmax(0, (double)until - (double)ceria__now()) : 0;
}

static void estimate_target(placement *job, unsigned target) {
    const ceria__part *const whole = &job->attempt->part;
    const ceria_task *const task = whole->job->task;
    const ceria__device *const device = device_of(job, target);
    const bool is_possible = device ? ceria__device_runs(device, task) : task->run != NULL;
    const ceria__device *const resident_on = device && ceria__can_reside(whole->job, device) ? device : NULL;
    double wait = backlog_of(device), copies = 0, back = 0;
    for (size_t i = 0; i < ceria__view_count(whole->job) && is_possible && atomic_load(&job->devices->count);
         i++) {
        const ceria__use use = ceria__use_of(whole, i);
        const ceria__transfer_sizes sizes = ceria__transfer_sizes_of(&use, resident_on);
        wait = fmax(wait, backlog_of(sizes.source));
        copies += ceria__copy_time(sizes.source, sizes.down) + ceria__copy_time(resident_on, sizes.up);
        back += ceria__copy_time(resident_on, sizes.back);
    }
    job->estimate.targets[target].is_possible = is_possible;
    job->estimate.targets[target].takes_parts = !device || ceria__takes_parts(device, whole->job);
    job->estimate.targets[target].delay = wait + copies + back;
    job->estimate.targets[target].back = back;
    job->estimate.targets[target].start_up = device ? ceria__load_relaxed(&device->start_up) : 0;
}

static void make_estimate(placement *job) {
    const ceria__part *const whole = &job->attempt->part;
    const size_t *const range = whole->job->range;
    ceria__estimate *const estimate = &job->estimate;
    const size_t lines = whole->end - whole->begin, axis = ceria__line_axis(whole->job);
    estimate->indices = (double)(lines * range[(axis + 1) % 3] * range[(axis + 2) % 3]);
    estimate->target_count = CERIA__ON_DEVICE + atomic_load(&job->devices->count);
    estimate_target(job, CERIA__ON_CPU);
    estimate->targets[CERIA__SPLIT] = estimate->targets[CERIA__ON_CPU];
    estimate->targets[CERIA__SPLIT].is_possible = estimate->target_count > CERIA__ON_DEVICE && lines > 1 &&
                                                  ceria__can_cut(whole->job) &&
                                                  !ceria__has_halo_in_place(whole->job);
    for (unsigned target = CERIA__ON_DEVICE; target < estimate->target_count; target++)
        estimate_target(job, target);
}

/* Takes the model's lock, which the caller releases. Looks the task up again, since its entry may have been
 * replaced. */
static ceria__task_model *lock_task_model(const placement *job) {
    ceria__take_lock(&job->perf_model->lock);
    return ceria__find_task_model(job->perf_model, job->attempt->part.job->task, job->estimate.indices);
}

/* `elapsed` is 0 except for a share of a split. A device that refuses a job is not tried again for that task.
 */
static void report(const placement *job, unsigned target, const ceria__attempt *attempt, ceria_status status,
                   uint64_t elapsed) {
    const ceria__part *const part = &attempt->part;
    const double indices = job->estimate.indices * (double)(part->end - part->begin) /
                           (double)(job->attempt->part.end - job->attempt->part.begin);
    ceria__device *const device = device_of(job, target);
    ceria__task_model *const model = lock_task_model(job);
    if (model && status == CERIA_OK) {
        double work = (double)attempt->work;
        if (!elapsed)
            work = ceria__end_streak(model, target, indices, work, (double)ceria__now());
        const double start_up = elapsed ? ceria__learn_share(model, target, indices, work, (double)elapsed)
                                        : ceria__learn(model, target, indices, work);
        if (device && start_up > ceria__load_relaxed(&device->start_up))
            ceria__store_relaxed(&device->start_up, start_up);
    } else if (model && device && status != CERIA_CANCELLED && job->attempt->part.job->task->run) {
        model->targets[target].is_ruled_out = true;
    }
    ceria__unlock(&job->perf_model->lock);
}

/* Returns false if there is no memory for it. */
static bool split(const placement *job, ceria_status *status) {
    ceria__share *const shares = calloc(job->estimate.target_count, sizeof *shares);
    if (!shares)
        return false;
    ceria__attempt *const whole = job->attempt;
    unsigned targets[CERIA__TARGETS];
    const size_t first = whole->part.begin, lines = whole->part.end - first;
    size_t count = 0, begin = first;
    double sum = 0;
    for (unsigned target = 0; target < job->estimate.target_count; target++) {
        sum += job->choice.shares[target];
        const size_t end = first + (sum > 1 - 1e-9 ? lines : (size_t)(sum * (double)lines + 0.5));
        if (end <= begin)
            continue;
        shares[count].attempt = (ceria__attempt){
            .part = {whole->part.job, begin, end, true}, .device = device_of(job, target), .waits = true};
        targets[count++] = target;
        begin = end;
    }
    const uint64_t start = ceria__now();
    *status = ceria__run_shares(job->worker, shares, count, whole->error);
    whole->work = ceria__now() - start;
    for (size_t i = 0; i < count; i++)
        if (shares[i].elapsed)
            report(job, targets[i], &shares[i].attempt, shares[i].status, shares[i].elapsed);
    report(job, CERIA__SPLIT, whole, *status, 0);
    free(shares);
    return true;
}

static bool run_chosen(const placement *job, ceria_status *status) {
    ceria__attempt *const attempt = job->attempt;
    const ceria__choice *const choice = &job->choice;
    if (choice->target == CERIA__SPLIT)
        return split(job, status);
    ceria__device *const device = attempt->device = device_of(job, choice->target);
    if (!device && !choice->is_timed)
        return false;
    attempt->waits |= choice->is_timed;
    if (device && !attempt->waits)
        ceria__store_relaxed(&device->busy_until,
                             ceria__now() + (uint64_t)(backlog_of(device) + choice->work));
    if (device)
        *status = ceria__try_device(attempt);
    else if ((*status = ceria__bring_to_host(attempt->part.job, attempt->error)) == CERIA_OK)
        *status = ceria__run_on_workers(job->worker, attempt);
    if (attempt->waits || *status != CERIA_OK)
        report(job, choice->target, attempt, *status, 0);
    return *status == CERIA_OK || attempt->has_begun || !attempt->part.job->task->run;
}

bool ceria__run_anywhere(ceria__worker *worker, ceria__attempt *attempt, ceria_status *status) {
    ceria__devices *const devices = worker->scheduler->devices;
    const ceria__job *const whole = attempt->part.job;
    const bool has_cpu_body = whole->task->run;
    /* The checking mode watches the CPU, and a share needs a level of nesting. */
    if (has_cpu_body && (worker->scheduler->checks || whole->scope->depth >= CERIA_MAX_DEPTH / 2))
        return false;
    if (!atomic_load(&devices->has_searched) && (devices->given[0] || !has_cpu_body))
        ceria__open_all_devices(devices);
    placement job;
    job.worker = worker;
    job.devices = devices;
    job.perf_model = perf_model_of(devices);
    job.attempt = attempt;
    job.choice.target = CERIA__TARGETS;
    bool has_model = false, is_worth_a_search = false;
    if (job.perf_model) {
        make_estimate(&job);
        ceria__task_model *const model = lock_task_model(&job);
        if ((has_model = model))
            ceria__choose(job.perf_model, model, &job.estimate, &job.choice);
        is_worth_a_search = job.perf_model->spent >= WORTH_A_SEARCH;
        ceria__unlock(&job.perf_model->lock);
    }
    if (is_worth_a_search && !atomic_load(&devices->has_searched))
        ceria__open_all_devices(devices);
    if (job.choice.target < CERIA__TARGETS)
        return run_chosen(&job, status);
    *status = has_model ? ceria_set_error(attempt->error, CERIA_NOT_FOUND, "no device has a body for it")
                        : ceria_set_error(attempt->error, CERIA_NO_MEMORY, "no memory to place a job");
    return !has_cpu_body;
}
