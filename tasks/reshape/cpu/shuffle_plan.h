/* Plans the copy of small elements whose neighbours in the result lie near each other in the source. */
#ifndef CERIA_RESHAPE_SHUFFLE_PLAN_H
#define CERIA_RESHAPE_SHUFFLE_PLAN_H

#include "copy_kernels.h"

enum {
    SHUFFLED_BYTES = 256, /* of a column's rows, at most */
    MAX_SHUFFLES = SHUFFLED_BYTES / BLOCK
};

/* Fills in the shuffles of a sheet whose rows have no gaps where they are written. Returns how many windows a
 * block needs at most, which is more than MAX_WINDOWS if shuffling is impossible. */
size_t ceria__plan_shuffles(sheet *all, shuffle room[MAX_SHUFFLES]);

#endif
