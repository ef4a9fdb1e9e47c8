/* Message tags. The messages from one rank to another use the tags in turn, so their jobs may start in any
 * order.
 *
 * MPI promises only 32768 tags, and one job can have more messages than that. So messages go in
 * generations, each of which uses every tag once. A message does not start until the previous generation
 * is done with its tags. That cannot deadlock, because those messages come earlier in the program. */
#include "group.h"

uint64_t ceria__count_tags(void) {
    int *bound = NULL, is_set = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &is_set);
    return is_set ? (uint64_t)*bound + 1 : 32768;
}

ceria__tag ceria__next_tag(const ceria__group *group, ceria__channel *channel) {
    const uint64_t value = channel->spawned % group->tag_count;
    return (ceria__tag){.channel = channel, .value = (int)value, .before = channel->spawned - value};
}

static bool is_due(const ceria__tag *tag) {
    return atomic_load(&tag->channel->done) >= tag->before;
}

bool ceria__claim_tag(ceria__group *group, ceria__tag *tag, const ceria_call *call) {
    if (is_due(tag))
        return true;
    pthread_mutex_lock(&group->progress.mutex);
    const bool is_free = is_due(tag);
    if (!is_free) {
        tag->async_job = ceria_async_job_of(call);
        tag->next = tag->channel->early;
        tag->channel->early = tag;
    }
    pthread_mutex_unlock(&group->progress.mutex);
    return is_free;
}

void ceria__release_tag(ceria__group *group, ceria__channel *channel) {
    if ((atomic_fetch_add(&channel->done, 1) + 1) % group->tag_count)
        return;
    pthread_mutex_lock(&group->progress.mutex);
    for (ceria__tag **link = &channel->early, *tag; (tag = *link);) {
        if (is_due(tag)) {
            *link = tag->next;
            ceria_resume(tag->async_job);
        } else {
            link = &tag->next;
        }
    }
    pthread_mutex_unlock(&group->progress.mutex);
}
