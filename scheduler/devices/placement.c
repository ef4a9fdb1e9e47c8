/* Sizes a job up, runs it the way that experience.c chooses, and reports how that went. */
#include "placement.h"

#include "coherence.h"
#include "copies.h"
#include "experience.h"
#include "transfer.h"

#include <math.h>
#include <stdlib.h>

/* Loading drivers and starting a device takes a good part of this, so shorter runs stay on the CPU. */
static const double WORTH_A_SEARCH = 0.5e9;

static ceria__experience *experience_of(ceria__devices *devices) {
    ceria__experience *known = atomic_load(&devices->experience);
    if (known)
        return known;
    ceria__experience *const fresh = calloc(1, sizeof *fresh);
    if (atomic_compare_exchange_strong(&devices->experience, &known, fresh))
        return fresh;
    free(fresh);
    return known;
}

typedef struct placing {
    ceria__seat *seat;
    ceria__devices *devices;
    ceria__experience *experience;
    ceria__attempt *attempt;
    ceria__prospect prospect;
    ceria__choice choice;
} placing;

static ceria__device *device_of(const placing *job, unsigned way) {
    return way >= CERIA__ON_DEVICE ? job->devices->open[way - CERIA__ON_DEVICE] : NULL;
}

static double backlog_of(const ceria__device *device) {
    const uint64_t until = device ? ceria__peek(&device->busy_until) : 0;
    return until ? fmax(0, (double)until - (double)ceria__now()) : 0;
}

static void size_up_place(placing *job, unsigned way) {
    const ceria__part *const whole = &job->attempt->part;
    const ceria_task *const task = whole->job->task;
    const ceria__device *const device = device_of(job, way);
    const bool is_possible = device ? ceria__backend_runs(device->backend, task) : task->run != NULL;
    const ceria__device *const target = device && ceria__can_reside(whole->job, device) ? device : NULL;
    double wait = backlog_of(device), copies = 0, back = 0;
    for (size_t i = 0; i < ceria__view_count(whole->job) && is_possible && atomic_load(&job->devices->count);
         i++) {
        const ceria__use use = ceria__use_of(whole, i);
        const ceria__survey survey = ceria__survey_use(&use, target);
        wait = fmax(wait, backlog_of(survey.source));
        copies += ceria__copy_time(survey.source, survey.down) + ceria__copy_time(target, survey.up);
        back += ceria__copy_time(target, survey.back);
    }
    job->prospect.ways[way].is_possible = is_possible;
    job->prospect.ways[way].takes_parts = !device || ceria__takes_parts(device, task);
    job->prospect.ways[way].delay = wait + copies + back;
    job->prospect.ways[way].back = back;
    job->prospect.ways[way].start_up = device ? ceria__peek(&device->start_up) : 0;
}

static void size_up(placing *job) {
    const ceria__part *const whole = &job->attempt->part;
    const size_t *const range = whole->job->range;
    ceria__prospect *const prospect = &job->prospect;
    const size_t lines = whole->end - whole->begin;
    prospect->indices = (double)(lines * range[!ceria__line_axis(whole->job)] * range[2]);
    prospect->way_count = CERIA__ON_DEVICE + atomic_load(&job->devices->count);
    size_up_place(job, CERIA__ON_CPU);
    prospect->ways[CERIA__SPLIT] = prospect->ways[CERIA__ON_CPU];
    prospect->ways[CERIA__SPLIT].is_possible =
        prospect->way_count > CERIA__ON_DEVICE && lines > 1 && ceria__can_cut(whole->job);
    for (unsigned way = CERIA__ON_DEVICE; way < prospect->way_count; way++)
        size_up_place(job, way);
}

/* Takes the lock, which the caller gives up. Another thread may have reused the record meanwhile. */
static ceria__record *lock_record(const placing *job) {
    ceria__take_lock(&job->experience->lock);
    return ceria__find_record(job->experience, job->attempt->part.job->task, job->prospect.indices);
}

/* `elapsed` is 0 but for a share. A place that refuses a job is not asked again. */
static void report(const placing *job, unsigned way, const ceria__attempt *attempt, ceria_status status,
                   uint64_t elapsed) {
    const ceria__part *const part = &attempt->part;
    const double indices = job->prospect.indices * (double)(part->end - part->begin) /
                           (double)(job->attempt->part.end - job->attempt->part.begin);
    ceria__device *const device = device_of(job, way);
    ceria__record *const record = lock_record(job);
    if (record && status == CERIA_OK) {
        double work = (double)attempt->work;
        if (!elapsed)
            work = ceria__end_streak(record, way, indices, work, (double)ceria__now());
        const double start_up = elapsed ? ceria__learn_share(record, way, indices, work, (double)elapsed)
                                        : ceria__learn(record, way, indices, work);
        if (device && start_up > ceria__peek(&device->start_up))
            ceria__poke(&device->start_up, start_up);
    } else if (record && device && status != CERIA_CANCELLED && job->attempt->part.job->task->run) {
        record->ways[way].is_ruled_out = true;
    }
    ceria__unlock(&job->experience->lock);
}

/* Returns false if there is no memory for it. */
static bool split(const placing *job, ceria_status *status) {
    ceria__share *const shares = calloc(job->prospect.way_count, sizeof *shares);
    if (!shares)
        return false;
    ceria__attempt *const whole = job->attempt;
    unsigned ways[CERIA__WAYS];
    const size_t first = whole->part.begin, lines = whole->part.end - first;
    size_t count = 0, begin = first;
    double sum = 0;
    for (unsigned way = 0; way < job->prospect.way_count; way++) {
        sum += job->choice.shares[way];
        const size_t end = first + (sum > 1 - 1e-9 ? lines : (size_t)(sum * (double)lines + 0.5));
        if (end <= begin)
            continue;
        shares[count].attempt = (ceria__attempt){
            .part = {whole->part.job, begin, end, true}, .device = device_of(job, way), .waits = true};
        ways[count++] = way;
        begin = end;
    }
    const uint64_t start = ceria__now();
    *status = ceria__run_shares(job->seat, shares, count, whole->error);
    whole->work = ceria__now() - start;
    for (size_t i = 0; i < count; i++)
        if (shares[i].elapsed)
            report(job, ways[i], &shares[i].attempt, shares[i].status, shares[i].elapsed);
    report(job, CERIA__SPLIT, whole, *status, 0);
    free(shares);
    return true;
}

static bool run_chosen(const placing *job, ceria_status *status) {
    ceria__attempt *const attempt = job->attempt;
    const ceria__choice *const choice = &job->choice;
    if (choice->way == CERIA__SPLIT)
        return split(job, status);
    ceria__device *const device = attempt->device = device_of(job, choice->way);
    if (!device && !choice->is_timed)
        return false;
    attempt->waits |= choice->is_timed;
    if (device && !attempt->waits)
        ceria__poke(&device->busy_until, ceria__now() + (uint64_t)(backlog_of(device) + choice->work));
    if (device)
        *status = ceria__try_device(attempt);
    else if ((*status = ceria__bring_to_host(attempt->part.job, attempt->error)) == CERIA_OK)
        *status = ceria__run_on_workers(job->seat, attempt);
    if (attempt->waits || *status != CERIA_OK)
        report(job, choice->way, attempt, *status, 0);
    return *status == CERIA_OK || attempt->has_begun || !attempt->part.job->task->run;
}

bool ceria__run_anywhere(ceria__seat *seat, ceria__attempt *attempt, ceria_status *status) {
    ceria__devices *const devices = seat->scheduler->devices;
    const ceria__job *const whole = attempt->part.job;
    const bool has_cpu_body = whole->task->run;
    /* The checking mode watches the CPU, and a share needs a level of nesting. */
    if (has_cpu_body && (seat->scheduler->checks || whole->scope->depth >= CERIA_MAX_DEPTH / 2))
        return false;
    if (!atomic_load(&devices->has_searched) && (devices->given[0] || !has_cpu_body))
        ceria__open_all_devices(devices);
    placing job;
    job.seat = seat;
    job.devices = devices;
    job.experience = experience_of(devices);
    job.attempt = attempt;
    job.choice.way = CERIA__WAYS;
    bool has_record = false, is_worth_a_search = false;
    if (job.experience) {
        size_up(&job);
        ceria__record *const record = lock_record(&job);
        if ((has_record = record))
            ceria__choose(job.experience, record, &job.prospect, &job.choice);
        is_worth_a_search = job.experience->spent >= WORTH_A_SEARCH;
        ceria__unlock(&job.experience->lock);
    }
    if (is_worth_a_search && !atomic_load(&devices->has_searched))
        ceria__open_all_devices(devices);
    if (job.choice.way < CERIA__WAYS)
        return run_chosen(&job, status);
    *status = has_record ? ceria_set_error(attempt->error, CERIA_NOT_FOUND, "no device has a body for it")
                         : ceria_set_error(attempt->error, CERIA_NO_MEMORY, "no memory to place a job");
    return !has_cpu_body;
}
