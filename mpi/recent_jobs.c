/* Remembers where recent jobs ran, for calls that name a job by its handle. */
#include "group.h"

void ceria__remember_job(ceria__group *group, ceria_handle job, ceria__rank_set runners, bool is_repeated,
                         ceria__handles *parts) {
    ceria__recent_job *const entry = &group->recent[group->recent_count++ % CERIA__RECENT_JOBS];
    entry->id = job.id;
    entry->runners = runners;
    entry->is_repeated = is_repeated;
    entry->parts.count = 0;
    if (parts) {
        const ceria__handles spare = entry->parts;
        entry->parts = *parts;
        *parts = spare;
    }
}

/* How many jobs ago, from 1; or 0. */
static size_t age_of(const ceria__group *group, ceria_handle job) {
    for (size_t age = 1; age <= group->recent_count && age <= CERIA__RECENT_JOBS; age++)
        if (group->recent[(group->recent_count - age) % CERIA__RECENT_JOBS].id == job.id)
            return age;
    return 0;
}

ceria__recent_job ceria__recall_job(ceria__group *group, ceria_handle job) {
    const size_t age = age_of(group, job);
    ceria__hash(group, age);
    return age ? group->recent[(group->recent_count - age) % CERIA__RECENT_JOBS]
               : (ceria__recent_job){.runners = {0, group->layer.rank_count}};
}

bool ceria__cancel_parts(ceria_layer *layer, ceria_handle job) {
    const ceria__group *const group = ceria__group_of(layer);
    const size_t age = pthread_equal(pthread_self(), group->spawner) ? age_of(group, job) : 0;
    const ceria__handles *const parts =
        &group->recent[age ? (group->recent_count - age) % CERIA__RECENT_JOBS : 0].parts;
    for (size_t i = 0; age && i < parts->count; i++)
        ceria__cancel_parts(layer, parts->list[i]);
    return ceria_cancel(group->scheduler, job);
}
