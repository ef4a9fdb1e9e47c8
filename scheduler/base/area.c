#include "area.h"

#include "counts.h"

size_t ceria__first_row_after(const ceria_area *area, size_t address) {
    const size_t first_end = area->begin + area->width;
    if (address < first_end)
        return 0;
    return area->pitch ? (address - first_end) / area->pitch + 1 : 1;
}

/* True if (start + i * step) % modulus < limit for some i below `count`. `start` and `step` are below the
 * modulus. The least values come just after the sum wraps around, and they form a sequence of the same kind
 * modulo `step`, so this takes as many turns as Euclid's algorithm. */
static bool falls_below(size_t limit, size_t start, size_t step, size_t modulus, size_t count) {
    if (start < limit)
        return true;
    const size_t wraps = (start + (count - 1) * step) / modulus;
    return wraps && (step <= limit ||
                     falls_below(limit, (limit - 1 + modulus - start) % step, modulus % step, step, wraps));
}

bool ceria__areas_overlap(const ceria_area *a, const ceria_area *b) {
    const size_t b_end = ceria_area_end(b);
    if (!a->width || !b->width || a->begin >= b_end || b->begin >= ceria_area_end(a))
        return false;
    if (!b->pitch)
        return !a->pitch || ceria__areas_overlap(b, a);

    /* A row of `a` between the first and last bytes of `b` overlaps it if it does so modulo b's pitch. */
    const size_t widths = a->width + b->width - 1;
    if (!a->pitch || a->pitch == b->pitch)
        return (ceria_area_end(a) - 1 - b->begin) % b->pitch < widths;
    const size_t first = ceria__first_row_after(a, b->begin),
                 end = ceria__smaller((b_end - 1 - a->begin) / a->pitch + 1, a->rows);
    return first < end &&
           falls_below(widths, (a->begin + first * a->pitch + a->width - 1 - b->begin) % b->pitch,
                       a->pitch % b->pitch, b->pitch, end - first);
}

bool ceria__area_covers(const ceria_area *outer, const ceria_area *inner) {
    if (!inner->width)
        return true;
    if (inner->begin < outer->begin || ceria_area_end(inner) > ceria_area_end(outer) ||
        inner->width > outer->width)
        return false;
    /* No row of `inner` may begin past the columns from which it fits into a row of `outer`. */
    const size_t pitch = outer->pitch, fitting = outer->width - inner->width + 1;
    return !pitch || !falls_below(pitch - fitting, (inner->begin - outer->begin + pitch - fitting) % pitch,
                                  inner->pitch % pitch, pitch, inner->rows);
}
