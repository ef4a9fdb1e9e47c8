#include "area.h"

#include "counts.h"

ceria_area ceria_volume_area(const ceria_span *span) {
    const ceria_dimensions shape = ceria_span_dimensions(span);
    const size_t plane_rows = ceria_plane_rows_(span->pitch);
    ceria_span tile = {span->data, span->row_bytes, span->rows, shape.pitch};
    if (shape.planes > 1 && shape.rows < plane_rows) {
        if (shape.rows > 1 && shape.row_bytes < shape.pitch)
            return (ceria_area){(uintptr_t)span->data, span->row_bytes, span->rows, shape.pitch, plane_rows};
        tile = (ceria_span){span->data, shape.rows * shape.row_bytes, shape.planes, shape.plane_pitch};
    }
    return ceria_span_area(&tile);
}

/* A box is what two tiles have in common: one lacks the gaps between its planes, and one those between its
 * rows. Any other area is both tiles. */
static ceria_area row_hull(const ceria_area *area) {
    return (ceria_area){area->begin, area->width, area->rows, area->pitch, 0};
}

static ceria_area plane_hull(const ceria_area *area) {
    const ceria_area first = ceria_area_plane(area, 0);
    return area->plane_rows ? (ceria_area){area->begin, ceria_area_end(&first) - area->begin,
                                           ceria_area_planes(area), area->plane_rows * area->pitch, 0}
                            : *area;
}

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

/* Within one volume the hulls decide, so the first plane that is tried overlaps. */
static __attribute__((noinline)) bool box_overlaps(const ceria_area *box, const ceria_area *other) {
    const ceria_area rows = row_hull(box), other_rows = row_hull(other);
    const ceria_area planes = plane_hull(box), other_planes = plane_hull(other);
    if (!ceria__areas_overlap(&planes, &other_planes) || !ceria__areas_overlap(&rows, &other_rows))
        return false;
    for (size_t z = ceria__first_row_after(&planes, other->begin); z < planes.rows; z++) {
        const ceria_area plane = ceria_area_plane(box, z);
        if (plane.begin >= ceria_area_end(other))
            break;
        if (ceria__areas_overlap(&plane, other))
            return true;
    }
    return false;
}

bool ceria__areas_overlap(const ceria_area *a, const ceria_area *b) {
    const size_t b_end = ceria_area_end(b);
    if (!a->width || !b->width || a->begin >= b_end || b->begin >= ceria_area_end(a))
        return false;
    if (a->plane_rows | b->plane_rows)
        return a->plane_rows ? box_overlaps(a, b) : box_overlaps(b, a);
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

static __attribute__((noinline)) bool covers_with_box(const ceria_area *outer, const ceria_area *inner) {
    const ceria_area *const box = outer->plane_rows ? outer : inner;
    const ceria_area rows = row_hull(box), planes = plane_hull(box);
    if (outer->plane_rows)
        return ceria__area_covers(&rows, inner) && ceria__area_covers(&planes, inner);
    if (ceria__area_covers(outer, &rows) || ceria__area_covers(outer, &planes))
        return true;
    for (size_t z = 0; z < planes.rows; z++) {
        const ceria_area plane = ceria_area_plane(inner, z);
        if (!ceria__area_covers(outer, &plane))
            return false;
    }
    return true;
}

bool ceria__area_covers(const ceria_area *outer, const ceria_area *inner) {
    if (!inner->width)
        return true;
    if (inner->begin < outer->begin || ceria_area_end(inner) > ceria_area_end(outer) ||
        inner->width > outer->width)
        return false;
    if (outer->plane_rows | inner->plane_rows)
        return covers_with_box(outer, inner);
    /* No row of `inner` may begin past the columns from which it fits into a row of `outer`. */
    const size_t pitch = outer->pitch, fitting = outer->width - inner->width + 1;
    return !pitch || !falls_below(pitch - fitting, (inner->begin - outer->begin + pitch - fitting) % pitch,
                                  inner->pitch % pitch, pitch, inner->rows);
}
