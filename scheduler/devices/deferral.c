#include "deferral.h"

#include "../core/work.h"
#include "device_memory.h"
#include "gather.h"
#include "queues.h"

#include <stdlib.h>

enum {
    PATIENCE_NANOSECONDS = 50000, /* a worker waits this long itself: about what two hand-overs cost */
    LARGE_COPY = 4 << 20,         /* bytes; a worker makes smaller copies itself */
};

/* ---- What a job needs ---- */

static uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* Iterates over the views of a job and of the jobs that are fused with it. */
typedef struct use_walk {
    const ceria__job *leader, *job;
    size_t member, view;
    ceria__use use;
} use_walk;

static bool next_use(use_walk *at) {
    const ceria__job_ops *const ops = ceria__ops_of(at->leader);
    while (at->job && (!(at->job->flags & CERIA__HAS_BUFFERS) || at->view == ceria__view_count(at->job))) {
        at->job = ops->member ? ops->member(at->leader, ++at->member) : NULL;
        at->view = 0;
    }
    if (at->job) {
        const ceria__part whole = ceria__whole_part(at->job);
        at->use = ceria__use_of(&whole, at->view++);
    }
    return at->job != NULL;
}

static use_walk walk_uses(const ceria__job *job) {
    return (use_walk){.leader = job, .job = job};
}

/* A device knows a graph's jobs only by the id of their replay. Returns 0 for a job that it cannot know. */
static uint64_t id_on_devices(const ceria__scope *scope, uint64_t id) {
    if (!id || !ceria__is_graph_scope(scope))
        return id;
    return ceria__record_of(scope->pool, id)->kind == CERIA__DEVICE_JOB ? ceria__job_id(scope->parent) : 0;
}

/* The device's last command among the jobs in `wait_for`. */
static uint64_t last_of_waits(const ceria__job *job, const ceria__device *device) {
    uint64_t last = 0;
    for (size_t i = 0; i < job->wait_count; i++) {
        const uint64_t id = id_on_devices(job->scope, ceria__job_waits(job)[i]);
        last = later(last, id ? ceria__command_of(device, id, device->consumed) : 0);
    }
    return last;
}

/* An acquire, a bank's fence or a free also follows the jobs that only read its buffers on devices. */
static uint32_t places_of_users(const use_walk *at) {
    const ceria__copies *const copies =
        at->job->kind == CERIA__INTERNAL_JOB ? atomic_load(&at->use.buffer->copies) : NULL;
    return copies ? atomic_load(&copies->hosts) : 0;
}

typedef struct need {
    uint64_t command; /* that the first queue must pass */
    size_t bytes;     /* to copy then */
} need;

/* These two need the device's mutex. */
static need need_of_source(const ceria__job *job, ceria__device *source, const ceria__device *target) {
    need all = {last_of_waits(job, source), 0};
    for (use_walk at = walk_uses(job); next_use(&at);) {
        const ceria__lack lack = ceria__find_sources(&at.use, target);
        const bool downloads = lack.places & ceria__place_of(source),
                   follows = places_of_users(&at) & ceria__place_of(source);
        if (!downloads && !follows)
            continue;
        const ceria__replica *const replica = atomic_load(&at.use.buffer->copies)->replicas[source->number];
        all.command = later(all.command,
                            follows ? replica->block.last_use : ceria__last_before_download(source, replica));
        all.bytes += replica->is_shared || !downloads ? 0 : lack.bytes;
    }
    return all;
}

static need need_of_target(const ceria__job *job, const ceria__device *target) {
    const bool is_full = target->queued - target->finished >= CERIA__MAX_QUEUED;
    need all = {is_full ? target->queued - CERIA__MAX_QUEUED / 2 : 0, 0};
    for (use_walk at = walk_uses(job); next_use(&at);) {
        const size_t bytes = ceria__bytes_to_upload(&at.use, target);
        const ceria__copies *const copies = bytes ? atomic_load(&at.use.buffer->copies) : NULL;
        const ceria__replica *const replica = copies ? copies->replicas[target->number] : NULL;
        all.command = later(all.command, replica ? replica->block.last_use : 0);
        all.bytes += bytes;
    }
    return all;
}

/* Under the device's mutex, once a job elsewhere can have the results of that command. */
static void note_consumed(ceria__device *device, uint64_t command) {
    device->consumed = later(device->consumed, command);
}

/* Another thread may hold the mutex for long: to build a program, or to wait for a backend without marks. */
static bool is_ready_soon(const ceria__job *job, ceria__device *device, const ceria__device *target) {
    ceria__spin_timer wait = {PATIENCE_NANOSECONDS, .turns_per_clock = 4};
    while (pthread_mutex_trylock(&device->mutex) != 0)
        if (!ceria__spin(&wait))
            return false;
    const need all = device == target ? need_of_target(job, device) : need_of_source(job, device, target);
    bool is_ready = all.bytes < LARGE_COPY;
    if (!device->backend->mark) /* it may have only one queue, so any copy may wait for all jobs */
        is_ready &= (all.bytes ? device->queued : all.command) <= device->finished;
    while (is_ready && !ceria__poll_command(device, all.command))
        is_ready = ceria__spin(&wait);
    if (is_ready && device != target)
        note_consumed(device, all.command);
    pthread_mutex_unlock(&device->mutex);
    return is_ready;
}

ceria__device *ceria__find_obstacle(const ceria__job *job, ceria__device *target) {
    const ceria__devices *const devices = job->scope->scheduler->devices;
    const unsigned count = atomic_load(&devices->count);
    uint32_t sources = 0;
    for (use_walk at = walk_uses(job); count > (target != NULL) && next_use(&at);)
        sources |= ceria__find_sources(&at.use, target).places | places_of_users(&at);
    for (unsigned i = 0; i < count; i++) {
        ceria__device *const device = devices->open[i];
        if (device != target && (sources & ceria__place_of(device) || last_of_waits(job, device)) &&
            !is_ready_soon(job, device, target))
            return device;
    }
    return target && !is_ready_soon(job, target, target) ? target : NULL;
}

/* ---- The device's thread ---- */

typedef TAILQ_HEAD(deferral_list, ceria__deferral) deferral_list;

typedef struct ceria__device_thread {
    ceria__device *device;
    pthread_t thread;
    ceria__event_count event;
    atomic_bool is_stopping;
    ceria__lock lock;
    deferral_list arrivals; /* under the lock */
    deferral_list waiting;  /* the thread's own, sorted by `awaited` */
} ceria__device_thread;

static void insert_sorted(deferral_list *list, ceria__deferral *deferral) {
    ceria__deferral *before = TAILQ_LAST(list, deferral_list);
    while (before && before->awaited > deferral->awaited)
        before = TAILQ_PREV(before, deferral_list, link);
    if (before)
        TAILQ_INSERT_AFTER(list, before, deferral, link);
    else
        TAILQ_INSERT_HEAD(list, deferral, link);
}

static bool take_arrival(ceria__device_thread *self) {
    ceria__take_lock(&self->lock);
    ceria__deferral *const deferral = TAILQ_FIRST(&self->arrivals);
    if (deferral)
        TAILQ_REMOVE(&self->arrivals, deferral, link);
    ceria__unlock(&self->lock);
    if (!deferral)
        return false;
    ceria__device *const device = self->device;
    if (deferral->job) {
        pthread_mutex_lock(&device->mutex);
        deferral->awaited = device == deferral->target
                                ? need_of_target(deferral->job, device).command
                                : need_of_source(deferral->job, device, deferral->target).command;
        pthread_mutex_unlock(&device->mutex);
    }
    insert_sorted(&self->waiting, deferral);
    return true;
}

/* A job is deferred for one device. Its copies wait for the others that have its data, and this for the
 * others that have jobs of its `wait_for`. */
static void await_other_devices(const ceria__deferral *deferral) {
    const ceria__devices *const devices = deferral->device->scheduler->devices;
    for (unsigned i = 0; i < atomic_load(&devices->count); i++) {
        ceria__device *const device = devices->open[i];
        const uint64_t last = device == deferral->device || device == deferral->target
                                  ? 0
                                  : last_of_waits(deferral->job, device);
        if (!last)
            continue;
        pthread_mutex_lock(&device->mutex);
        ceria__await_command(device, last, NULL);
        note_consumed(device, last);
        pthread_mutex_unlock(&device->mutex);
    }
}

static void take_step(ceria__device_thread *self, ceria__deferral *deferral) {
    ceria__job *const job = deferral->job;
    TAILQ_REMOVE(&self->waiting, deferral, link);
    if (job && self->device != deferral->target) {
        pthread_mutex_lock(&self->device->mutex);
        note_consumed(self->device, deferral->awaited);
        pthread_mutex_unlock(&self->device->mutex);
    }
    if (job)
        await_other_devices(deferral);
    if (!deferral->step(deferral))
        insert_sorted(&self->waiting, deferral);
    else if (job)
        ceria__offer_jobs(job->scope, NULL, &(ceria__job_list){job, job, 1});
    else
        free(deferral);
}

static void *serve(void *argument) {
    ceria__device_thread *const self = argument;
    for (uint64_t start = 0;;) {
        const uint64_t key = ceria__event_prepare_wait(&self->event);
        while (take_arrival(self))
            continue;
        ceria__deferral *const first = TAILQ_FIRST(&self->waiting);
        if (!first && atomic_load(&self->is_stopping))
            return NULL;
        if (!first) {
            ceria__event_wait(&self->event, key, CERIA__NEVER);
        } else if (ceria__lock_and_poll(self->device, first->awaited)) {
            take_step(self, first);
            start = 0;
        } else {
            start = start ? start : ceria__now();
            ceria__pause_polling(start, &self->event, key);
        }
    }
}

static ceria__device_thread *start_thread(ceria__device *device) {
    ceria__device_thread *const self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->device = device;
    TAILQ_INIT(&self->arrivals);
    TAILQ_INIT(&self->waiting);
    ceria__event_init(&self->event);
    if (ceria_start_thread(&self->thread, serve, self))
        return self;
    ceria__event_destroy(&self->event);
    free(self);
    return NULL;
}

static ceria__device_thread *thread_of(ceria__device *device) {
    if (!atomic_load(&device->thread)) {
        pthread_mutex_lock(&device->scheduler->devices->mutex);
        if (!atomic_load(&device->thread))
            atomic_store(&device->thread, start_thread(device));
        pthread_mutex_unlock(&device->scheduler->devices->mutex);
    }
    return atomic_load(&device->thread);
}

void ceria__stop_device_threads(ceria_scheduler *scheduler) {
    const ceria__devices *const devices = scheduler->devices;
    for (unsigned i = 0; devices && i < devices->count; i++) {
        ceria__device_thread *const self = devices->open[i]->thread;
        if (!self)
            continue;
        atomic_store(&self->is_stopping, true);
        ceria__event_notify(&self->event);
        pthread_join(self->thread, NULL);
        ceria__event_destroy(&self->event);
        free(self);
    }
}

/* ---- Deferring and resuming ---- */

bool ceria__defer(const ceria__deferral *deferral) {
    ceria__device_thread *const self = thread_of(deferral->device);
    ceria__deferral *const copy = self ? malloc(sizeof *copy) : NULL;
    if (!copy)
        return false;
    *copy = *deferral;
    if (copy->job)
        ceria__extras_of(copy->job)->deferral = copy;
    ceria__take_lock(&self->lock);
    TAILQ_INSERT_TAIL(&self->arrivals, copy, link);
    ceria__unlock(&self->lock);
    ceria__event_notify(&self->event);
    return true;
}

/* The job tries a failed copy again when it runs, and then reports it. */
static bool fetch_for_host(ceria__deferral *deferral) {
    ceria_error ignored;
    for (use_walk at = walk_uses(deferral->job); next_use(&at);)
        ceria__gather(&at.use, NULL, &ignored);
    return true;
}

bool ceria__defer_for_host(ceria__job *job, ceria__job_runner *resume) {
    if (job->scope->depth || !atomic_load(&job->scope->scheduler->devices->count))
        return false;
    ceria__device *const device = ceria__find_obstacle(job, NULL);
    return device && ceria__defer(&(ceria__deferral){
                         .device = device, .job = job, .step = fetch_for_host, .resume = resume});
}

ceria__job *ceria__resume_deferred(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                   ceria_error *error) {
    ceria__deferral *const deferral = ceria__extras_of(job)->deferral;
    ceria__job_runner *const resume = deferral->resume;
    *error = deferral->error;
    ceria__extras_of(job)->deferral = NULL;
    free(deferral);
    return resume(worker, job, goal, error);
}
