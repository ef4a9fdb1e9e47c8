/* The directory of copies on ranks, and the operations on areas that it needs. <ceria/layer_support.h>
 * describes them. */
#include "../base/counts.h"
#include "../base/memory.h"
#include "../base/regions.h"

#include <stdlib.h>

struct ceria_directory {
    ceria__regions copies; /* list: the ranks that hold the area; one rank's areas never overlap */
    ceria_area_list spare[2];
    ceria__region **found;
    size_t found_count, found_capacity;
};

static bool append_area(ceria_area_list *areas, ceria_area area) {
    return CERIA_APPEND(areas->list, areas->count, areas->capacity, area);
}

/* Adds runs in the order of their addresses, and joins those that lie below each other into tiles. */
typedef struct tiler {
    ceria_area_list *areas;
    size_t first, pitch;
} tiler;

static bool add_run(tiler *tiles, size_t begin, size_t end) {
    enum { SIDE_BY_SIDE = 4 };
    ceria_area_list *const areas = tiles->areas;
    for (size_t i = areas->count; begin < end && i-- > tiles->first && areas->count - i <= SIDE_BY_SIDE;) {
        ceria_area *const above = &areas->list[i];
        if (above->width == end - begin && above->width < tiles->pitch &&
            above->begin + above->rows * tiles->pitch == begin) {
            above->rows++;
            above->pitch = tiles->pitch;
            return true;
        }
    }
    return begin >= end || append_area(areas, ceria__run_area(begin, end - begin));
}

static bool append_part(ceria_area_list *areas, const ceria_area *area, const ceria_area *other,
                        bool is_overlap) {
    if (!ceria__areas_overlap(area, other))
        return is_overlap || append_area(areas, *area);
    if (ceria__area_covers(other, area))
        return !is_overlap || append_area(areas, *area);
    tiler tiles = {areas, areas->count, area->pitch ? area->pitch : other->pitch};
    for (size_t row = 0; row < area->rows; row++) {
        size_t at = area->begin + row * area->pitch;
        const size_t end = at + area->width;
        for (size_t cut = ceria__first_row_after(other, at);
             cut < other->rows && other->begin + cut * other->pitch < end; cut++) {
            const size_t from = other->begin + cut * other->pitch,
                         to = ceria__smaller(from + other->width, end);
            if (!(is_overlap ? add_run(&tiles, from > at ? from : at, to) : add_run(&tiles, at, from)))
                return false;
            at = to;
        }
        if (!is_overlap && !add_run(&tiles, at, end))
            return false;
    }
    return true;
}

bool ceria_append_overlap(ceria_area_list *areas, const ceria_area *area, const ceria_area *other) {
    return append_part(areas, area, other, true);
}

static bool append_difference(ceria_area_list *areas, const ceria_area *area, const ceria_area *other) {
    return append_part(areas, area, other, false);
}

size_t ceria_clip_area(const ceria_area *area, size_t begin, size_t end,
                       ceria_area pieces[CERIA_MAX_PIECES]) {
    size_t count = 0;
    for (size_t row = ceria__first_row_after(area, begin); area->width && row < area->rows; count++) {
        const size_t start = area->begin + row * area->pitch, stop = start + area->width;
        if (start >= end)
            break;
        const size_t from = start > begin ? start : begin;
        const size_t rows = from == start && stop <= end
                                ? ceria__smaller(ceria__first_row_after(area, end), area->rows) - row
                                : 1;
        pieces[count] =
            (ceria_area){from, ceria__smaller(stop, end) - from, rows, rows > 1 ? area->pitch : 0, 0};
        row += rows;
    }
    return count;
}

static bool is_held_by(const ceria__region *copy, size_t rank) {
    for (size_t i = 0; i < copy->list_count; i++)
        if (copy->list[i] == rank)
            return true;
    return false;
}

static bool note_found(ceria__region *copy, void *context) {
    ceria_directory *const directory = context;
    return CERIA_APPEND(directory->found, directory->found_count, directory->found_capacity, copy);
}

static int compare_areas(const void *first, const void *second) {
    const ceria_area *const a = &(*(ceria__region *const *)first)->area,
                            *const b = &(*(ceria__region *const *)second)->area;
    const size_t keys[][2] = {
        {a->begin, b->begin}, {a->width, b->width}, {a->rows, b->rows}, {a->pitch, b->pitch}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

/* In the order of their addresses, so that it is the same on every rank. */
static bool find_overlaps(ceria_directory *directory, const ceria_area *area) {
    directory->found_count = 0;
    if (!ceria__visit_overlaps(&directory->copies, area, note_found, directory))
        return false;
    if (directory->found_count > 1)
        qsort(directory->found, directory->found_count, sizeof *directory->found, compare_areas);
    return true;
}

static bool hold(ceria_directory *directory, const ceria_area *area, size_t rank) {
    ceria__region *const copy = ceria__make_region(&directory->copies, area);
    return copy && ceria__append_to_region(copy, rank);
}

bool ceria_record_fetch(ceria_directory *directory, size_t rank, const ceria_area *area,
                        ceria_area_list *missing) {
    const ceria__region *const same = ceria__find_region(&directory->copies, area);
    if (same && is_held_by(same, rank))
        return true;
    ceria_area_list *left = &directory->spare[0], *next = &directory->spare[1];
    left->count = 0;
    if (!find_overlaps(directory, area) || !append_area(left, *area))
        return false;
    for (size_t i = 0; i < directory->found_count; i++) {
        if (!is_held_by(directory->found[i], rank))
            continue;
        next->count = 0;
        for (size_t part = 0; part < left->count; part++)
            if (!append_difference(next, &left->list[part], &directory->found[i]->area))
                return false;
        ceria_area_list *const used = left;
        left = next;
        next = used;
    }
    for (size_t part = 0; part < left->count; part++)
        if (!hold(directory, &left->list[part], rank) || !append_area(missing, left->list[part]))
            return false;
    return true;
}

bool ceria_invalidate_copies(ceria_directory *directory, const ceria_area *changed) {
    const ceria_area *const area =
        &(ceria_area){changed->begin, changed->width, changed->rows, changed->pitch, 0};
    if (!directory->copies.count || !area->width)
        return true;
    if (!find_overlaps(directory, area))
        return false;
    ceria_area_list *const rest = directory->spare;
    for (size_t i = 0; i < directory->found_count; i++) {
        ceria__region *const copy = directory->found[i];
        rest->count = 0;
        if (!append_difference(rest, &copy->area, area))
            return false;
        for (size_t part = 0; part < rest->count; part++)
            for (size_t holder = 0; holder < copy->list_count; holder++)
                if (!hold(directory, &rest->list[part], copy->list[holder]))
                    return false;
        ceria__remove_region(&directory->copies, copy);
    }
    return true;
}

void ceria_clear_directory(ceria_directory *directory) {
    ceria__clear_regions(&directory->copies);
    free(directory->spare[0].list);
    free(directory->spare[1].list);
    free(directory->found);
    *directory = (ceria_directory){0};
}

ceria_directory *ceria_make_directory(void) {
    return calloc(1, sizeof(ceria_directory));
}

void ceria_free_directory(ceria_directory *directory) {
    if (directory)
        ceria_clear_directory(directory);
    free(directory);
}
