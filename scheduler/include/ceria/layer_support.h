/* Building blocks that the scheduler shares with the authors of a layer (see <ceria/layer.h>). Programs need
 * none of this.
 *
 * None of these calls needs a scheduler, and none locks: use each list or directory from one thread at a
 * time. */
#ifndef CERIA_LAYER_SUPPORT_H
#define CERIA_LAYER_SUPPORT_H

#include <ceria/task.h>
#include <pthread.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Areas ---- */

/* The addresses that a view covers. Contiguous bytes are always one row with a pitch of 0. An empty area has
 * a width of 0.
 *
 * `plane_rows` is 0 except in a box with gaps both between its rows and between its planes. A plane of such a
 * box begins every `plane_rows` rows, and the other members describe the tile that encloses it. */
typedef struct ceria_area {
    size_t begin, width, rows, pitch, plane_rows;
} ceria_area;

/* ceria_span_area for a volume or a box that is not empty. */
CERIA_API ceria_area ceria_volume_area(const ceria_span *span);

static inline ceria_area ceria_span_area(const ceria_span *span) {
    const ceria_area run = {(uintptr_t)span->data, span->row_bytes * span->rows, 1, 0, 0},
                     tile = {(uintptr_t)span->data, span->row_bytes, span->rows, span->pitch, 0};
    if (span->rows <= 1 || span->row_bytes == 0 || span->pitch == span->row_bytes)
        return run;
    return ceria_is_volume_(span->pitch) ? ceria_volume_area(span) : tile;
}

/* An area that is not such a box is its own only plane. */
static inline size_t ceria_area_planes(const ceria_area *area) {
    return area->plane_rows ? (area->rows - 1) / area->plane_rows + 1 : 1;
}

static inline ceria_area ceria_area_plane(const ceria_area *area, size_t plane) {
    const ceria_area tile = {area->begin + plane * area->plane_rows * area->pitch, area->width,
                             area->plane_rows ? area->rows % area->plane_rows : area->rows, area->pitch, 0};
    return tile;
}

/* The address after the area's last byte. */
static inline size_t ceria_area_end(const ceria_area *area) {
    return area->begin + (area->rows - 1) * area->pitch + area->width;
}

/* The calls below take no boxes. Give them each plane, or the enclosing tile. */

enum { CERIA_MAX_PIECES = 3 };

/* Finds the bytes of `area` from address `begin` up to `end`. They are at most three pieces: the end of a
 * row, some whole rows, and the start of a row. Returns the number of pieces. */
CERIA_API size_t ceria_clip_area(const ceria_area *area, size_t begin, size_t end,
                                 ceria_area pieces[CERIA_MAX_PIECES]);

/* Start with all zeros, and call free() on `list` when you are done. */
typedef struct ceria_area_list {
    ceria_area *list;
    size_t count, capacity;
} ceria_area_list;

/* Appends the bytes that are in both `area` and `other`. Returns false if memory ran out. */
CERIA_API bool ceria_append_overlap(ceria_area_list *areas, const ceria_area *area, const ceria_area *other);

/* ---- Which ranks hold copies ---- */

/* Records which ranks hold up-to-date copies of which bytes. If two ranks make the same calls in the same
 * order, they agree on what must be sent without asking each other. */
typedef struct ceria_directory ceria_directory;

/* Returns NULL if memory ran out. */
CERIA_API ceria_directory *ceria_make_directory(void);

/* Appends the parts of `area` that `rank` does not hold to `missing`, and records that it holds them now.
 * Returns false if memory ran out. */
CERIA_API bool ceria_record_fetch(ceria_directory *directory, size_t rank, const ceria_area *area,
                                  ceria_area_list *missing);

/* Forgets all copies of bytes that are about to change. This takes a box too, and forgets its enclosing tile.
 * Returns false if memory ran out. */
CERIA_API bool ceria_invalidate_copies(ceria_directory *directory, const ceria_area *changed);

/* Forgets all copies. */
CERIA_API void ceria_clear_directory(ceria_directory *directory);

/* Accepts NULL. */
CERIA_API void ceria_free_directory(ceria_directory *directory);

/* ---- Memory, threads and time ---- */

/* Doubles the capacity of an array from malloc(). `array` is the address of the pointer to it, which may be
 * NULL at first. If memory ran out, returns false and changes nothing. */
CERIA_API bool ceria_grow_array(void *array, size_t *capacity, size_t item_bytes);

/* Makes room for one more item, or appends one. Each is false if memory ran out. The first three arguments
 * are variables, and are evaluated more than once. */
#define CERIA_MAKE_ROOM(array, count, capacity)                                                              \
    ((count) < (capacity) || ceria_grow_array(&(array), &(capacity), sizeof *(array)))
#define CERIA_APPEND(array, count, capacity, ...)                                                            \
    (CERIA_MAKE_ROOM(array, count, capacity) && ((array)[(count)++] = (__VA_ARGS__), true))

/* Asks the system for huge pages in a part of a placed buffer. Returns false if the part is smaller than one.
 */
CERIA_API bool ceria_prefer_huge_pages(char *part, size_t bytes);

/* Starts a thread with a large stack, and with the program's signals
 * blocked. Returns false on failure. */
CERIA_API bool ceria_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* The time on CLOCK_MONOTONIC. */
CERIA_API uint64_t ceria_nanoseconds(void);

#ifdef __cplusplus
}
#endif

#endif
