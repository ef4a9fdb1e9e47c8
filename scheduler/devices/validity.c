#include "validity.h"

#include <stdlib.h>

bool ceria__init_validity(ceria__validity *validity, size_t bytes, uint32_t places) {
    *validity = (ceria__validity){.intervals = malloc(sizeof(ceria__interval)), .count = 1};
    if (validity->intervals)
        validity->intervals[0] = (ceria__interval){bytes, places};
    return validity->intervals != NULL;
}

/* Iterates over the pieces of an area that each lie in one row and one interval. */
typedef struct walk {
    const ceria__interval *interval;
    const ceria_area *area;
    size_t row, plane_row; /* counted from the area's first row, and within a plane of a box */
    size_t begin, end;
} walk;

static walk start_walk(const ceria__validity *validity, const ceria_area *area) {
    size_t low = 0;
    for (size_t high = validity->count - 1; low < high;) {
        const size_t middle = (low + high) / 2;
        if (validity->intervals[middle].end <= area->begin)
            low = middle + 1;
        else
            high = middle;
    }
    return (walk){&validity->intervals[low], area, 0, 0, area->begin, area->begin};
}

static bool next_piece(walk *at) {
    size_t row_end = at->area->begin + at->row * at->area->pitch + at->area->width;
    at->begin = at->end;
    if (at->begin == row_end) {
        const size_t step = at->area->plane_rows;
        size_t skipped = 1;
        if (step && ++at->plane_row == at->area->rows % step) {
            skipped += step - at->plane_row;
            at->plane_row = 0;
        }
        if ((at->row += skipped) >= at->area->rows)
            return false;
        row_end += skipped * at->area->pitch;
        at->begin = row_end - at->area->width;
    }
    while (at->interval->end <= at->begin)
        at->interval++;
    at->end = at->interval->end < row_end ? at->interval->end : row_end;
    return true;
}

/* Where a walk is short, this claims nothing. */
static ceria__holders holders_of(ceria__validity *validity, const ceria_area *area) {
    enum { LONG_WALK = 32 };
    if (validity->count + area->rows < LONG_WALK)
        return (ceria__holders){.of_any = UINT32_MAX};
    for (size_t i = 0; i < validity->recent_count && i < CERIA__RECENT_AREAS; i++)
        if (ceria__same_area(&validity->recent[i].area, area))
            return validity->recent[i];
    ceria__holders found = {*area, UINT32_MAX, 0};
    for (walk at = start_walk(validity, area); next_piece(&at);) {
        found.of_all &= at.interval->places;
        found.of_any |= at.interval->places;
    }
    return validity->recent[validity->recent_count++ % CERIA__RECENT_AREAS] = found;
}

static uint32_t apply(uint32_t places, ceria__validity_change validity_change) {
    return places & validity_change.having ? (places & validity_change.kept) | validity_change.added : places;
}

static void extend(ceria__validity *validity, size_t end, uint32_t places) {
    ceria__interval *const last = validity->count ? &validity->intervals[validity->count - 1] : NULL;
    if (last && last->places == places)
        last->end = end;
    else if (end > (last ? last->end : 0))
        validity->intervals[validity->count++] = (ceria__interval){end, places};
}

bool ceria__change_validity(ceria__validity *validity, const ceria_area *area,
                            ceria__validity_change validity_change) {
    const ceria__holders holders = holders_of(validity, area);
    if (holders.of_all == holders.of_any && apply(holders.of_all, validity_change) == holders.of_all)
        return true;
    size_t changes = 0;
    for (walk at = start_walk(validity, area); next_piece(&at);)
        changes += apply(at.interval->places, validity_change) != at.interval->places;
    if (!changes)
        return true;
    ceria__validity changed = {.intervals =
                                   malloc((validity->count + 2 * changes) * sizeof(ceria__interval))};
    if (!changed.intervals)
        return false;
    const ceria__interval *old = validity->intervals;
    for (walk at = start_walk(validity, area); next_piece(&at);) {
        for (; old < at.interval; old++)
            extend(&changed, old->end, old->places);
        extend(&changed, at.begin, old->places);
        extend(&changed, at.end, apply(old->places, validity_change));
    }
    for (; old < validity->intervals + validity->count; old++)
        extend(&changed, old->end, old->places);
    free(validity->intervals);
    *validity = changed;
    return true;
}

void ceria__change_all_validity(ceria__validity *validity, ceria__validity_change validity_change) {
    const size_t count = validity->count;
    validity->count = validity->recent_count = 0;
    for (size_t i = 0; i < count; i++)
        extend(validity, validity->intervals[i].end, apply(validity->intervals[i].places, validity_change));
}

ceria__lack ceria__find_lacking(ceria__validity *validity, const ceria_area *area, uint32_t places) {
    ceria__lack lack = {0, 0};
    if (holders_of(validity, area).of_all & places)
        return lack;
    for (walk at = start_walk(validity, area); next_piece(&at);)
        if (!(at.interval->places & places))
            lack = (ceria__lack){lack.bytes + at.end - at.begin, lack.places | at.interval->places};
    return lack;
}

/* Adds a run to a tile if it could be the tile's next row, or carries on a single row. */
static bool join(ceria_area *tile, size_t begin, size_t end) {
    const size_t pitch = tile->rows == 1 ? begin - tile->begin : tile->pitch;
    if (tile->rows == 1 && pitch == tile->width)
        tile->width += end - begin;
    else if (end - begin == tile->width && begin == tile->begin + tile->rows * pitch)
        *tile = (ceria_area){tile->begin, tile->width, tile->rows + 1, pitch, 0};
    else
        return false;
    return true;
}

bool ceria__visit_stale(ceria__validity *validity, const ceria_area *area, uint32_t place,
                        ceria__stale_visitor *visit, void *context) {
    if (holders_of(validity, area).of_all & place)
        return true;
    ceria_area stale = {0};
    uint32_t places = 0;
    for (walk at = start_walk(validity, area); next_piece(&at);) {
        if (at.interval->places & place)
            continue;
        if (places == at.interval->places && join(&stale, at.begin, at.end))
            continue;
        if (places && !visit(&stale, places, context))
            return false;
        stale = ceria__run_area(at.begin, at.end - at.begin);
        places = at.interval->places;
    }
    return !places || visit(&stale, places, context);
}
