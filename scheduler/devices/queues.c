#include "queues.h"

enum {
    MARK_SHARE = 8,            /* the commands between two marks are this fraction of those in the queue */
    SPIN_NANOSECONDS = 200000, /* of polling without sleep */
    PAUSE_SHARE = 32,          /* then a pause is this fraction of the wait so far */
    MAX_PAUSE_NANOSECONDS = 500000,
};

ceria_status ceria__check_health(const ceria__device *device, ceria_error *error) {
    const ceria_status status = device->failure.status;
    return status ? ceria_set_error(error, status, "%s has failed, and its data is lost: %s",
                                    device->info.name, device->failure.message)
                  : CERIA_OK;
}

ceria_status ceria__report_device_failure(ceria__device *device, ceria_error *error) {
    if (!atomic_load(&device->has_unreported_failure))
        return CERIA_OK;
    atomic_store(&device->has_unreported_failure, error == NULL);
    return ceria__check_health(device, error);
}

static void keep_failure(ceria__device *device, const ceria_error *cause) {
    if (cause->status && !device->failure.status) {
        device->failure = *cause;
        atomic_store(&device->has_unreported_failure, true);
    }
}

bool ceria__poll_mark(ceria__device *device, void *mark, bool waits, uint64_t *timestamp) {
    ceria_error cause;
    cause.message[0] = '\0';
    cause.status = device->backend->poll(device->handle, mark, waits, timestamp, &cause);
    if (cause.status == CERIA_BUSY && !waits)
        return false;
    keep_failure(device, &cause);
    return true;
}

static void note_finished(ceria__device *device, uint64_t command) {
    atomic_store(&device->finished, command);
    if (command == device->queued)
        ceria__store_relaxed(&device->busy_until, 0);
}

static bool pass_oldest_mark(ceria__device *device, bool waits) {
    const struct ceria__mark mark = device->marks[device->oldest_mark];
    if (!ceria__poll_mark(device, mark.handle, waits, &(uint64_t){0}))
        return false;
    device->oldest_mark = (device->oldest_mark + 1) % CERIA__MAX_MARKS;
    device->mark_count--;
    note_finished(device, mark.command);
    return true;
}

ceria_status ceria__finish_queue(ceria__device *device, unsigned queue, ceria_error *error) {
    ceria_error cause;
    cause.message[0] = '\0';
    cause.status = device->backend->finish(device->handle, queue, &cause);
    keep_failure(device, &cause);
    while (queue == 0 && device->mark_count)
        pass_oldest_mark(device, true);
    if (queue == 0)
        note_finished(device, device->queued);
    return ceria__check_health(device, error);
}

static uint64_t last_marked(const ceria__device *device) {
    const size_t end = device->oldest_mark + device->mark_count;
    return device->mark_count ? device->marks[(end - 1) % CERIA__MAX_MARKS].command : device->finished;
}

bool ceria__is_marked(const ceria__device *device, uint64_t command) {
    return command <= last_marked(device);
}

static void add_mark(ceria__device *device) {
    struct ceria__mark mark = {.command = device->queued};
    ceria_error ignored;
    if (device->backend->mark && device->mark_count < CERIA__MAX_MARKS &&
        device->backend->mark(device->handle, 0, &mark.handle, &ignored) == CERIA_OK)
        device->marks[(device->oldest_mark + device->mark_count++) % CERIA__MAX_MARKS] = mark;
}

void ceria__mark_if_due(ceria__device *device) {
    if (device->queued - last_marked(device) > (device->queued - device->finished) / MARK_SHARE)
        add_mark(device);
}

void ceria__note_command(ceria__device *device, const ceria__job *job) {
    atomic_store_explicit(&device->job_ids[device->queued % CERIA__MAX_QUEUED],
                          ceria__job_id(job->scope->parent ? job->scope->parent : job), memory_order_release);
    atomic_store_explicit(&device->last_job, device->queued, memory_order_release);
}

/* It spares a few entries, which may be changing already. */
static uint64_t last_forgotten(const ceria__device *device) {
    const uint64_t last = device->last_job, kept = CERIA__MAX_QUEUED - CERIA__MAX_QUEUED / MARK_SHARE;
    return last > kept ? last - kept : 0;
}

uint64_t ceria__command_of(const ceria__device *device, uint64_t id, uint64_t since) {
    const uint64_t oldest = last_forgotten(device);
    for (uint64_t command = device->last_job; command > since && command > oldest; command--)
        if (device->job_ids[command % CERIA__MAX_QUEUED] == id)
            return command;
    const uint64_t forgotten = last_forgotten(device);
    return forgotten > since ? forgotten : 0;
}

ceria_status ceria__await_command(ceria__device *device, uint64_t command, ceria_error *error) {
    if (command <= device->finished)
        return CERIA_OK;
    if (!ceria__is_marked(device, command))
        return ceria__finish_queue(device, 0, error);
    while (command > device->finished)
        pass_oldest_mark(device, true);
    return ceria__check_health(device, error);
}

bool ceria__poll_command(ceria__device *device, uint64_t command) {
    while (command > device->finished) {
        if (!ceria__is_marked(device, command))
            add_mark(device);
        if (!device->mark_count || device->failure.status)
            ceria__finish_queue(device, 0, NULL); /* the device keeps a failure for the next wait */
        else if (!pass_oldest_mark(device, false))
            return false;
    }
    return true;
}

bool ceria__lock_and_poll(ceria__device *device, uint64_t command) {
    if (command <= device->finished)
        return true;
    pthread_mutex_lock(&device->mutex);
    const bool has_passed = ceria__poll_command(device, command);
    pthread_mutex_unlock(&device->mutex);
    return has_passed;
}

void ceria__pause_polling(uint64_t start, ceria__event_count *event, uint64_t key) {
    const uint64_t now = ceria__now(), pause = (now - start) / PAUSE_SHARE;
    if (now - start < SPIN_NANOSECONDS)
        sched_yield();
    else
        ceria__event_wait(event, key, now + (pause < MAX_PAUSE_NANOSECONDS ? pause : MAX_PAUSE_NANOSECONDS));
}
