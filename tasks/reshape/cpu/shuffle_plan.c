#include "shuffle_plan.h"

#include "common/sizes.h"

#include <string.h>

/* Each window begins at the lowest byte that is left, but not after `last_start`. */
static size_t plan_block(const ptrdiff_t *places, ptrdiff_t last_start, shuffle *made) {
    memset(made->choices, NO_SHUFFLE, sizeof made->choices);
    for (size_t i = 0; i < MAX_WINDOWS; i++)
        made->from[i] = last_start;
    size_t windows = 0;
    for (unsigned left = (1U << BLOCK) - 1; left; windows++) {
        if (windows == MAX_WINDOWS)
            return MAX_WINDOWS + 1;
        ptrdiff_t *const start = &made->from[windows];
        for (size_t i = 0; i < BLOCK; i++)
            if (left >> i & 1 && places[i] < *start)
                *start = places[i];
        for (size_t i = 0; i < BLOCK; i++)
            if (left >> i & 1 && places[i] - *start < BLOCK) {
                made->choices[windows][i] = (uint8_t)(places[i] - *start);
                left &= ~(1U << i);
            }
    }
    return windows;
}

size_t ceria__plan_shuffles(sheet *all, shuffle room[MAX_SHUFFLES]) {
    ptrdiff_t places[MAX_SHUFFLES * BLOCK], lowest = 0, highest = 0;
    size_t bytes = 0, windows = 0;
    for (const shift *row = all->rows.at; row < all->rows.at + all->rows.count; row++)
        for (ptrdiff_t place = row->from; place < row->from + (ptrdiff_t)all->element_bytes; place++) {
            places[bytes++] = place;
            lowest = place < lowest ? place : lowest;
            highest = place > highest ? place : highest;
        }
    if (bytes < BLOCK || highest - lowest < BLOCK - 1)
        return MAX_WINDOWS + 1;
    all->shuffles = room;
    all->shuffle_count = divide_up(bytes, BLOCK);
    for (size_t i = 0; i < all->shuffle_count && windows <= MAX_WINDOWS; i++) {
        room[i].to = (ptrdiff_t)smaller(i * BLOCK, bytes - BLOCK);
        windows = greatest(windows, plan_block(places + room[i].to, highest - (BLOCK - 1), &room[i]));
    }
    return windows;
}
