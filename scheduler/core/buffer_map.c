/* Which buffer has which memory, so that only read-only wraps overlap each other.
 *
 * The map is split into shards by address, each with its own lock, because threads mostly get their memory
 * from different arenas and stacks. A buffer is in the shard of every stripe of addresses that it touches,
 * and in the list of the shard of its first byte. Locks are taken in the order of the shards.
 *
 * Allocated buffers cannot overlap each other, and most are soon freed. So one that lies in a single shard
 * stays "unclaimed", in a list of its own, until a wrap or a failure needs that shard's map. */
#include "buffer.h"

enum { STRIPE_BYTES = 16 << 20 };

/* A bit for each shard. */
typedef uint32_t shard_set;

static size_t shard_at(size_t address) {
    return address / STRIPE_BYTES % CERIA__BUFFER_SHARDS;
}

static shard_set shards_of(const ceria_area *area) {
    const size_t last = ceria_area_end(area) - (area->width > 0),
                 stripes = last / STRIPE_BYTES - area->begin / STRIPE_BYTES + 1;
    shard_set shards = 0;
    for (size_t i = 0; i < stripes && i < CERIA__BUFFER_SHARDS; i++)
        shards |= (shard_set)1 << shard_at(area->begin + i * STRIPE_BYTES);
    return shards;
}

static ceria__buffer_shard *first_of(ceria_scheduler *scheduler, shard_set shards) {
    return &scheduler->buffer_shards[__builtin_ctz(shards)];
}

static shard_set lock_shards(ceria_scheduler *scheduler, const ceria_area *area) {
    const shard_set shards = shards_of(area);
    for (shard_set rest = shards; rest; rest &= rest - 1)
        ceria__take_lock(&first_of(scheduler, rest)->lock);
    return shards;
}

static void unlock_shards(ceria_scheduler *scheduler, shard_set shards) {
    for (; shards; shards &= shards - 1)
        ceria__unlock(&first_of(scheduler, shards)->lock);
}

static bool stop(ceria__region *region, void *context) {
    (void)region, (void)context;
    return false;
}

static ceria__regions *map_for(const ceria_buffer *buffer, ceria__buffer_shard *shard) {
    return buffer->is_const ? &shard->claimed_const : &shard->claimed;
}

static ceria_status check_overlap(const ceria__buffer_shard *shard, const ceria_buffer *buffer,
                                  ceria_error *error) {
    const ceria_area area = ceria__buffer_area(buffer);
    if (!ceria__visit_overlaps(&shard->claimed, &area, stop, NULL) ||
        (!buffer->is_const && !ceria__visit_overlaps(&shard->claimed_const, &area, stop, NULL)))
        return ceria_set_error(error, CERIA_INVALID, "the %zu bytes at %p overlap another buffer", area.width,
                               (void *)buffer->data);
    return CERIA_OK;
}

static ceria_status add_claim(ceria__buffer_shard *shard, ceria_buffer *buffer, ceria_error *error) {
    const ceria_area area = ceria__buffer_area(buffer);
    ceria__region *const claim = ceria__make_region(map_for(buffer, shard), &area);
    if (!claim)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to track a buffer");
    claim->value = buffer->is_const ? claim->value + 1 : (uintptr_t)buffer;
    return CERIA_OK;
}

static ceria_status complete_map(ceria__buffer_shard *shard, ceria_error *error) {
    for (ceria_buffer *buffer; (buffer = LIST_FIRST(&shard->unclaimed));) {
        if (add_claim(shard, buffer, error) != CERIA_OK)
            return CERIA_NO_MEMORY;
        buffer->is_unclaimed = false;
        LIST_REMOVE(buffer, link);
        LIST_INSERT_HEAD(&shard->buffers, buffer, link);
    }
    return CERIA_OK;
}

static ceria_status claim_in(ceria__buffer_shard *shard, ceria_buffer *buffer, ceria_error *error) {
    ceria_status status = buffer->is_wrapped ? complete_map(shard, error) : CERIA_OK;
    status = status ? status : check_overlap(shard, buffer, error);
    return status || buffer->is_unclaimed ? status : add_claim(shard, buffer, error);
}

static void remove_claims(const ceria_buffer *buffer, shard_set shards) {
    const ceria_area area = ceria__buffer_area(buffer);
    for (; shards && area.width; shards &= shards - 1) {
        ceria__regions *const map = map_for(buffer, first_of(buffer->scheduler, shards));
        ceria__region *const claim = ceria__find_region(map, &area);
        if (claim && (!buffer->is_const || --claim->value == 0))
            ceria__remove_region(map, claim);
    }
}

ceria_status ceria__list_buffer(ceria_buffer *buffer, ceria_error *error) {
    ceria_scheduler *const scheduler = buffer->scheduler;
    const ceria_area area = ceria__buffer_area(buffer);
    const shard_set shards = lock_shards(scheduler, &area);
    ceria_status status = CERIA_OK;
    shard_set rest = area.width ? shards : 0;
    buffer->is_unclaimed = !buffer->is_wrapped && rest && !(rest & (rest - 1));
    while (rest && (status = claim_in(first_of(scheduler, rest), buffer, error)) == CERIA_OK)
        rest &= rest - 1;
    ceria__buffer_shard *const home = &scheduler->buffer_shards[shard_at(area.begin)];
    if (status != CERIA_OK)
        remove_claims(buffer, shards & ~rest);
    else if (buffer->is_unclaimed)
        LIST_INSERT_HEAD(&home->unclaimed, buffer, link);
    else
        LIST_INSERT_HEAD(&home->buffers, buffer, link);
    unlock_shards(scheduler, shards);
    return status;
}

void ceria__give_up_claim(ceria_buffer *buffer) {
    const ceria_area area = ceria__buffer_area(buffer);
    const shard_set shards = lock_shards(buffer->scheduler, &area);
    remove_claims(buffer, shards);
    unlock_shards(buffer->scheduler, shards);
}

void ceria__unlist_buffer(ceria_buffer *buffer) {
    const ceria_area area = ceria__run_area((uintptr_t)buffer->data, buffer->is_wrapped ? 0 : buffer->bytes);
    const shard_set shards = lock_shards(buffer->scheduler, &area);
    if (!buffer->is_wrapped && !buffer->is_unclaimed)
        remove_claims(buffer, shards);
    LIST_REMOVE(buffer, link);
    unlock_shards(buffer->scheduler, shards);
}

static bool note_poisoned(ceria__region *claim, void *context) {
    (void)context; /* NOLINTNEXTLINE(performance-no-int-to-ptr): it was one */
    atomic_store(&((ceria_buffer *)(uintptr_t)claim->value)->was_poisoned, true);
    return true;
}

void ceria__note_poisoned(ceria_scheduler *scheduler, const ceria_area *area) {
    const shard_set shards = lock_shards(scheduler, area);
    for (shard_set rest = shards; rest; rest &= rest - 1) {
        ceria__buffer_shard *const shard = first_of(scheduler, rest);
        complete_map(shard, NULL);
        ceria__visit_overlaps(&shard->claimed, area, note_poisoned, NULL);
        /* Some are left only if memory ran out. */
        for (ceria_buffer *buffer = LIST_FIRST(&shard->unclaimed); buffer; buffer = LIST_NEXT(buffer, link)) {
            const ceria_area own = ceria__buffer_area(buffer);
            if (ceria__areas_overlap(&own, area))
                atomic_store(&buffer->was_poisoned, true);
        }
    }
    unlock_shards(scheduler, shards);
}
