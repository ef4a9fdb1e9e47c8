#include "memory.h"

#include "counts.h"
#include "spin.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAPPED_FROM = 128 << 10, HUGE_PAGE = 2 << 20, HUGE_FROM = HUGE_PAGE / 2 };

static char *map(size_t bytes) {
    void *const block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

static void *map_huge(size_t bytes) {
    char *const wide = map(bytes + HUGE_PAGE);
    if (!wide)
        return NULL;
    const size_t before = -(uintptr_t)wide % HUGE_PAGE;
    if (before)
        munmap(wide, before);
    munmap(wide + before + bytes, HUGE_PAGE - before);
#ifdef MADV_HUGEPAGE
    madvise(wide + before, bytes, MADV_HUGEPAGE);
#endif
    return wide + before;
}

void *ceria__zeros(size_t bytes) {
    if (bytes > PTRDIFF_MAX)
        return NULL;
    if (bytes >= HUGE_FROM)
        return map_huge(ceria__round_up(bytes, HUGE_PAGE));
    if (bytes >= MAPPED_FROM)
        return map(bytes);
    const size_t whole_lines = ceria__round_up(bytes ? bytes : 1, CERIA__LINE);
    void *const block = aligned_alloc(CERIA__LINE, whole_lines);
    return block ? memset(block, 0, whole_lines) : NULL;
}

void ceria__free_zeros(void *block, size_t bytes) {
    if (bytes < MAPPED_FROM)
        free(block);
    else if (block)
        munmap(block, bytes >= HUGE_FROM ? ceria__round_up(bytes, HUGE_PAGE) : bytes);
}

void *ceria__reserve(size_t bytes) {
    void *const block =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
#ifdef MADV_NOHUGEPAGE
    if (block != MAP_FAILED)
        madvise(block, bytes, MADV_NOHUGEPAGE);
#endif
    return block == MAP_FAILED ? NULL : block;
}

bool ceria_prefer_huge_pages(char *part, size_t bytes) {
    const size_t before = -(uintptr_t)part % HUGE_PAGE;
#ifdef MADV_HUGEPAGE
    if (bytes >= before + HUGE_PAGE)
        madvise(part + before, (bytes - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return bytes >= HUGE_PAGE;
}

void ceria__free_reserved(void *block, size_t bytes) {
    if (block)
        munmap(block, bytes);
}

bool ceria_grow_array(void *array, size_t *capacity, size_t item_bytes) {
    const size_t wanted = *capacity ? 2 * *capacity : 4;
    void *items;
    memcpy(&items, array, sizeof items); /* the caller's pointer has another type */
    if (!(items = realloc(items, wanted * item_bytes)))
        return false;
    memcpy(array, &items, sizeof items);
    *capacity = wanted;
    return true;
}
