/* A worker reserves a series of steps when it guesses that they are too short to hand out one by one. It
 * lists the reservation where idle workers can see it. If the cursor moves slowly, the guess was wrong, and
 * one of them revokes it.
 *
 * Invariant: a reservation stays listed, and all that it points to stays valid, while another worker holds
 * the owner's `reservations_lock`. */
#ifndef CERIA_RESERVATION_H
#define CERIA_RESERVATION_H

#include "cursor.h"
#include "scheduler.h"

typedef struct ceria__reservation {
    ceria__cursor *cursor;

    /* Makes the steps that have not started available to all workers, unless they are quick enough as they
     * are. It runs none of them. Returns true if it did so. */
    bool (*revoke)(struct ceria__reservation *reservation, uint64_t nanoseconds_per_step);
    void *data; /* for `revoke` */
    unsigned depth;

    struct ceria__reservation *outer;  /* of the same worker */
    uint64_t seen_position, seen_time; /* at the last look; under the lock */
} ceria__reservation;

/* Lists a reservation, of which the first four members are set. Follow it with ceria__publish_cursor. */
static inline void ceria__reserve_steps(ceria__worker *worker, ceria__reservation *reservation) {
    reservation->outer = ceria__load_relaxed(&worker->reservations);
    reservation->seen_time = 0;
    atomic_store(&worker->reservations, reservation);
}

/* Makes sure that some idle worker watches the steps that have been reserved in `scope`. The position must
 * have been stored before a sequentially consistent operation. */
void ceria__publish_cursor(const ceria__scope *scope, ceria__cursor *cursor);

static inline void ceria__end_reservation(ceria__worker *worker, const ceria__reservation *reservation) {
    ceria__take_lock(&worker->reservations_lock);
    ceria__store_relaxed(&worker->reservations, reservation->outer);
    ceria__unlock(&worker->reservations_lock);
}

/* True if the worker has reserved steps that are nested at least this deeply and have not started. */
bool ceria__has_reserved_steps(ceria__worker *worker, unsigned least_depth);

typedef enum ceria__look { CERIA__NO_NEWS, CERIA__LOOK_AGAIN, CERIA__HAS_REVOKED } ceria__look;

/* An idle worker calls this every CERIA__LOOK_INTERVAL. It revokes one reservation that has stalled. */
ceria__look ceria__look_for_stalls(ceria_scheduler *scheduler, unsigned least_depth, uint64_t now);

#endif
