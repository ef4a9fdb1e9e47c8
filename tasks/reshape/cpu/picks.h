/* Plans the copy of small elements whose neighbours in the result lie near each other in the source. */
#ifndef CERIA_RESHAPE_PICKS_H
#define CERIA_RESHAPE_PICKS_H

#include "movers.h"

enum {
    PICKED_BYTES = 256, /* of a column's rows, at most */
    MAX_PICKS = PICKED_BYTES / BLOCK
};

/* Fills in the picks of a sheet whose rows have no gaps where they are written. Returns how many windows a
 * block needs at most, which is more than MAX_WINDOWS if picking is impossible. */
size_t ceria__plan_picks(sheet *all, pick room[MAX_PICKS]);

#endif
