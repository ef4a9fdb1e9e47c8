/* A plan and the buffers that go with it. They are kept from page to page and from file to file for as long
 * as the pictures have the same shape, which saves planning and page faults. */
#ifndef TOOLS_FFT_WORKSPACE_H
#define TOOLS_FFT_WORKSPACE_H

#include "fft/filtering.h"

/* One band or page each is being read, filtered and written. */
enum { SLOT_COUNT = 3 };

typedef struct slot {
    ceria_view in, out; /* the same, if the filter works in place */
    ceria_view range;   /* the input's value_range, where that is needed */
} slot;

typedef struct workspace {
    ceria_scheduler *scheduler; /* the caller sets this, and zeroes the rest */
    filtering_plan *plan;
    slot slots[SLOT_COUNT];
    ceria_view overlap; /* the input rows that one band hands to the next */
} workspace;

bool workspace_fits(const workspace *self, const filtering *work);

/* Plans anew unless the workspace fits. */
ceria_status prepare_workspace(workspace *self, const filtering *work, ceria_error *error);

/* Makes `overlap` a buffer of at least this size. Call it between pages. */
void reserve_overlap(workspace *self, size_t bytes);

/* Returns slot `turn % SLOT_COUNT`, and allocates its buffers on first use. */
const slot *take_slot(workspace *self, const filtering *work, size_t turn);

/* Jobs already spawned still run. The workspace can be prepared again. */
void clear_workspace(workspace *self);

#endif
