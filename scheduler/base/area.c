#include "area.h"

size_t ceria__first_row_after(const ceria_area *area, size_t address) {
    const size_t first_end = area->begin + area->width;
    if (address < first_end)
        return 0;
    return area->pitch ? (address - first_end) / area->pitch + 1 : 1;
}

static bool overlaps_run(const ceria_area *area, size_t begin, size_t bytes) {
    const size_t row = ceria__first_row_after(area, begin);
    return row < area->rows && area->begin + row * area->pitch < begin + bytes;
}

bool ceria__areas_overlap(const ceria_area *a, const ceria_area *b) {
    const size_t b_end = ceria_area_end(b);
    if (!a->width || !b->width || a->begin >= b_end || b->begin >= ceria_area_end(a))
        return false;
    if (a->rows > b->rows)
        return ceria__areas_overlap(b, a);
    if (a->pitch == b->pitch) {
        /* Moving each row of `a` down onto its last row, with `b` beside it, stretches `b`. */
        const ceria_area stretched = {b->begin, b->width, a->rows + b->rows - 1, b->pitch};
        return overlaps_run(&stretched, ceria_area_end(a) - a->width, a->width);
    }
    for (size_t row = ceria__first_row_after(a, b->begin); row < a->rows && a->begin + row * a->pitch < b_end;
         row++)
        if (overlaps_run(b, a->begin + row * a->pitch, a->width))
            return true;
    return false;
}

static bool covers_run(const ceria_area *area, size_t begin, size_t bytes) {
    return !area->pitch || (begin - area->begin) % area->pitch + bytes <= area->width;
}

bool ceria__area_covers(const ceria_area *outer, const ceria_area *inner) {
    if (!inner->width)
        return true;
    if (inner->begin < outer->begin || ceria_area_end(inner) > ceria_area_end(outer))
        return false;
    const size_t distinct_rows = !outer->pitch || inner->pitch % outer->pitch == 0 ? 1 : inner->rows;
    for (size_t row = 0; row < distinct_rows; row++)
        if (!covers_run(outer, inner->begin + row * inner->pitch, inner->width))
            return false;
    return true;
}
