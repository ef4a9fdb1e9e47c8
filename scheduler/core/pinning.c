/* Where workers run, and which one is running a body. */
#include "pinning.h"

#include <sched.h>

enum { NANOSECONDS_BETWEEN_MOVES = 2000000 };

static bool pin(pthread_t thread, unsigned core) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(core, &cores); /* a core beyond CPU_SETSIZE leaves the set empty, which is refused */
    return pthread_setaffinity_np(thread, sizeof cores, &cores) == 0;
}

ceria_status ceria__pin_workers(const ceria_scheduler *scheduler, const ceria_options *options,
                                ceria_error *error) {
    if (options->core_count && !options->cores)
        return ceria_set_error(error, CERIA_INVALID,
                               "the options have a core_count, but their cores are NULL");
    for (unsigned i = 0; options->core_count && i < scheduler->worker_count; i++) {
        const unsigned core = options->cores[i % options->core_count];
        if (!pin(scheduler->workers[i].thread, core))
            return ceria_set_error(
                error, CERIA_INVALID,
                "worker %u cannot be pinned to core %u: there is no such core, or the process may not use it",
                i, core);
    }
    return CERIA_OK;
}

static int core_in_use(const ceria__worker *worker) {
    return ceria__load_relaxed(&worker->sleep_state) == CERIA__AWAKE ? ceria__load_relaxed(&worker->core)
                                                                     : -1;
}

/* Of two workers on a core, the later one moves. So the program's own threads never do. Nor does a worker
 * that is to be pinned: restoring its affinity after the move could undo the pinning. */
bool ceria__keep_apart(ceria__worker *worker, uint64_t now) {
    const ceria_scheduler *const scheduler = worker->scheduler;
    const int core = ceria__note_core(worker);
    const ceria__worker *other = scheduler->workers, *const end = other + scheduler->worker_count;
    while (other < end && (other == worker || core_in_use(other) != core))
        other++;
    if (other == end || other->index >= worker->index || now < worker->next_move || core < 0 ||
        scheduler->is_pinned)
        return other < end;
    worker->next_move = now + NANOSECONDS_BETWEEN_MOVES;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return true;
    cpu_set_t unused = allowed;
    for (unsigned i = 0; i < scheduler->worker_count; i++)
        CPU_CLR((size_t)core_in_use(&scheduler->workers[i]), &unused); /* this ignores -1 */
    if (!CPU_COUNT(&unused) || sched_setaffinity(0, sizeof unused, &unused) != 0)
        return true;
    sched_setaffinity(0, sizeof allowed, &allowed);
    ceria__note_core(worker);
    return false;
}

unsigned ceria_worker_index(const ceria_call *call) {
    if (!call || !call->scheduler)
        return CERIA_NO_WORKER;
    const ceria_scheduler *const scheduler = call->scheduler;
    const ceria__frame *const frame = ceria__frame_in(scheduler);
    const ceria__worker *const worker = frame ? frame->worker : NULL;
    return worker && worker == &scheduler->workers[worker->index] ? worker->index : CERIA_NO_WORKER;
}

unsigned ceria_worker_count(const ceria_scheduler *scheduler) {
    return scheduler ? scheduler->worker_count : 0;
}
