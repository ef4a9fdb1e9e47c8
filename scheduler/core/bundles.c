#include "bundles.h"

#include "../base/counts.h"
#include "accumulators.h"
#include "granularity.h"
#include "work.h"

#include <stdlib.h>
#include <string.h>

/* One bundle waits for the last, so each must keep all workers busy. Fewer jobs get edges, and overlap. */
enum { FEWEST_PER_WORKER = 16, MOST_PER_WORKER = 512, MOST_JOBS = 1 << 15 };

typedef struct member {
    ceria__job *job;
    bool has_succeeded;
} member;

typedef struct bundle {
    size_t count;
    ceria__private_copies copies; /* one for each job */
    member members[];
} bundle;

static bundle *bundle_of(const ceria__job *leader) {
    return ceria__extras_of(leader)->kind_data;
}

/* The views of a job with buffers may have to be brought from a device. */
static bool is_like(const ceria__job *job, const ceria__job *leader) {
    return job->kind == CERIA__BUNDLING_JOB && job->task == leader->task && job->fp_mode == leader->fp_mode &&
           !(job->flags & CERIA__HAS_BUFFERS) && !bundle_of(job) &&
           memcmp(job->spans + job->in_count, leader->spans + leader->in_count,
                  job->out_count * sizeof *job->spans) == 0;
}

/* Each of them ends after the leader anyway, so only their inputs can add a wait. */
static size_t count_followers(const ceria__job *leader, const ceria__job *job, size_t most,
                              bool has_pending) {
    size_t count = 0;
    for (; count < most && is_like(job, leader) &&
           (!has_pending || ceria__waits_no_longer(job, job->in_count, leader));
         count++, job = job->next)
        ceria__prefetch_job(job->successors.ahead);
    return count;
}

void ceria__make_bundle(ceria__job *leader, ceria__job_list *backlog, bool has_pending) {
    ceria_scheduler *const scheduler = leader->scope->scheduler;
    const bool is_forced = scheduler->forced_way == CERIA__BY_SCHEDULE;
    const bool is_short =
        scheduler->forced_way == CERIA__WAYS && ceria__is_short_task(scheduler, leader->task);
    const size_t workers = scheduler->worker_count;
    const size_t fewest = is_forced ? 1 : FEWEST_PER_WORKER * workers;
    if (!(is_short || is_forced) || backlog->count < fewest || !is_like(leader, leader))
        return;
    const size_t most =
        ceria__smaller(backlog->count, ceria__smaller(MOST_PER_WORKER * workers, MOST_JOBS) - 1);
    const size_t count = 1 + count_followers(leader, backlog->first, most, has_pending);
    if (count <= fewest)
        return;
    ceria__private_copies copies;
    ceria__plan_copies(leader, &copies);
    bundle *const self = malloc(sizeof *self + count * (sizeof(member) + copies.stride) + CERIA__LINE);
    if (!self)
        return;
    char *const end = (char *)(self->members + count);
    copies.first = end + -(uintptr_t)end % CERIA__LINE;
    *self = (bundle){count, copies};
    self->members[0] = (member){.job = leader};
    for (size_t i = 1; i < count; i++)
        self->members[i] = (member){.job = ceria__shift_job(backlog)};
    atomic_fetch_add(&leader->scope->bundled, self->count - 1);
    ceria__extras_of(leader)->kind_data = self;
}

/* Jobs without inputs have only the leader's views. */
const ceria__job *ceria__bundled_job(const ceria__job *leader, size_t number) {
    const bundle *const self = bundle_of(leader);
    return self && leader->in_count && number < self->count ? self->members[number].job : NULL;
}

void ceria__free_bundle(ceria__job *leader) {
    free(bundle_of(leader));
}

/* A failure can be recorded out of turn, because poison in an accumulator skips only its readers. */
static void run_member(ceria__worker *worker, ceria__job *leader, size_t number) {
    bundle *const self = bundle_of(leader);
    member *const own = &self->members[number];
    ceria__private_copies copies = self->copies;
    copies.first += number * copies.stride;
    ceria__extras_of(own->job)->private_copies = &copies;
    own->has_succeeded = ceria__run_unended(worker, own->job);
    ceria__extras_of(own->job)->private_copies = NULL;
}

static ceria__job *end_all(ceria__worker *worker, ceria__job *leader, const ceria__goal *goal) {
    bundle *const self = bundle_of(leader);
    ceria__scope *const scope = leader->scope;
    const size_t count = self->count;
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && self->members[end].has_succeeded)
            end++;
        ceria__add_copies(leader, &self->copies, first, end);
    }
    ceria__take_lock(&scope->lock); /* a serial leader is ordered under this lock, by the others' views too */
    self->count = 1;
    ceria__unlock(&scope->lock);
    for (size_t i = 1; i < count; i++) {
        ceria__prefetch_job(self->members[ceria__smaller(i + CERIA__PREFETCH_JOBS, count - 1)].job);
        ceria__end_uncounted(worker, self->members[i].job, false);
    }
    atomic_fetch_sub(&scope->bundled, count - 1);
    return ceria__finish_job(worker, leader, CERIA_OK, NULL, goal);
}

ceria__job *ceria__run_bundling_job(ceria__worker *worker, ceria__job *leader, const ceria__goal *goal,
                                    ceria_error *error) {
    static const ceria__chunk_ops ops = {run_member, end_all};
    const bundle *const self = bundle_of(leader);
    return self ? ceria__run_chunks(worker, leader, self->count, &ops, goal)
                : ceria__start_job(worker, leader, goal, error, ceria__run_on_cpu);
}
