#include "fft/workspace.h"

#include "files/range.h"

bool workspace_fits(const workspace *self, const filtering *work) {
    return self->plan && plan_fits(self->plan, work);
}

ceria_status prepare_workspace(workspace *self, const filtering *work, ceria_error *error) {
    if (workspace_fits(self, work))
        return CERIA_OK;
    clear_workspace(self);
    self->plan = plan_filtering(self->scheduler, work, error);
    return self->plan ? CERIA_OK : error->status;
}

void reserve_overlap(workspace *self, size_t bytes) {
    if (self->overlap.buffer && self->overlap.row_bytes >= bytes)
        return;
    ceria_free(self->scheduler, self->overlap);
    self->overlap = ceria_name_buffer(ceria_alloc(self->scheduler, bytes ? bytes : 1), "overlap");
}

const slot *take_slot(workspace *self, const filtering *work, size_t turn) {
    ceria_scheduler *const s = self->scheduler;
    slot *const taken = &self->slots[turn % SLOT_COUNT];
    if (taken->in.buffer)
        return taken;
    taken->in = taken->out = ceria_name_buffer(ceria_alloc(s, picture_bytes(&work->input)), "picture");
    if (!filters_in_place(work))
        taken->out = ceria_name_buffer(ceria_alloc(s, picture_bytes(&work->result)), "result");
    taken->range = ceria_name_buffer(ceria_alloc(s, sizeof(value_range)), "range");
    return taken;
}

void clear_workspace(workspace *self) {
    ceria_scheduler *const s = self->scheduler;
    if (!self->plan)
        return;
    free_filtering(self->plan);
    for (const slot *one = self->slots; one < self->slots + SLOT_COUNT; one++) {
        ceria_free(s, one->in);
        if (one->out.buffer != one->in.buffer)
            ceria_free(s, one->out);
        ceria_free(s, one->range);
    }
    ceria_free(s, self->overlap);
    *self = (workspace){.scheduler = s};
}
