/* Evicts copies of other ranks' bytes, so that a rank does not end up holding whole buffers.
 *
 * Two ranks must agree on which copies each holds, without asking. So a rank that holds too much votes for
 * an eviction in a checkpoint. All ranks read the result at the same place in the program, and forget all
 * copies there. */
#include "group.h"

#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_ALLOWANCE = 32 << 20 };

static size_t share_bytes(const ceria__group *group, ceria_view buffer) {
    const size_t block_bytes = ceria_distribution_of(buffer).block_bytes,
                 even = buffer.row_bytes / group->layer.rank_count;
    return MIN(even > block_bytes ? even : block_bytes, buffer.row_bytes);
}

bool ceria__track_placed(ceria__group *group, ceria_view buffer, bool is_new) {
    ceria__eviction *const self = &group->eviction;
    if (is_new) {
        if (!CERIA_APPEND(self->buffers, self->count, self->capacity, buffer))
            return false;
        self->share_bytes += share_bytes(group, buffer);
    }
    for (size_t i = self->count; !is_new && i-- > 0;)
        if (self->buffers[i].buffer == buffer.buffer) {
            self->buffers[i] = self->buffers[--self->count];
            self->share_bytes -= share_bytes(group, buffer);
            break;
        }
    return true;
}

/* What came back straight after the last eviction is in use, and evicting it again would gain nothing. */
bool ceria__wants_eviction(ceria__group *group) {
    ceria__eviction *const self = &group->eviction;
    if (self->votes_cast++ == 0)
        self->bytes_in_use = self->bytes_taken;
    return self->bytes_taken > LEAST_ALLOWANCE + self->share_bytes / 4 + 2 * self->bytes_in_use;
}

typedef struct release_params {
    size_t block_bytes, first_own_block, rank_count;
} release_params;

static void release_pages(char *data, size_t begin, size_t end) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), first = (begin + page - 1) / page, last = end / page;
    if (first < last)
        madvise(data + first * page, (last - first) * page, MADV_DONTNEED);
}

static ceria_status run_release(const ceria_call *call) {
    const release_params *const blocks = call->params;
    const size_t bytes = call->out->row_bytes;
    size_t begin = 0;
    for (size_t own = blocks->first_own_block; begin < bytes; own += blocks->rank_count) {
        release_pages(call->out->data, begin, MIN(own * blocks->block_bytes, bytes));
        begin = (own + 1) * blocks->block_bytes;
    }
    return CERIA_OK;
}

/* Without memory for an asynchronous job, a buffer only keeps its pages until the next time. */
void ceria__evict_copies(ceria__group *group) {
    static const ceria_arg arg = {.role = CERIA_OUTPUT, .name = "buffer", .size = 1};
    static const ceria_task release = {.name = "release",
                                       .args = &arg,
                                       .arg_count = 1,
                                       .params_size = sizeof(release_params),
                                       .run = run_release};
    ceria__eviction *const self = &group->eviction;
    const size_t rank_count = group->layer.rank_count;
    ceria_clear_directory(group->directory);
    self->votes_cast = self->bytes_taken = 0;
    for (const ceria_view *buffer = self->buffers; buffer < self->buffers + self->count; buffer++) {
        const ceria_distribution distribution = ceria_distribution_of(*buffer);
        const release_params blocks = {
            distribution.block_bytes, (group->layer.rank + rank_count - distribution.first_rank) % rank_count,
            rank_count};
        ceria_handle handle;
        ceria_spawn_here(group->scheduler,
                         &(ceria_job){.task = &release, .out = {*buffer}, .params = &blocks},
                         (ceria_spawn_mode){.is_async = true}, &handle, NULL);
    }
}
