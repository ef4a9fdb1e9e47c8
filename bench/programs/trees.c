#include "work.h"

#include <string.h>

long tree_total;
uint32_t keys[KEY_COUNT], spare_keys[KEY_COUNT];

uint64_t hash_of(uint64_t number) {
    for (int round = 0; round < 3; round++) {
        number = (number + 1) * 0x9e3779b97f4a7c15U;
        number ^= number >> 29;
    }
    return number;
}

static uint32_t rotated(uint32_t word, int bits) {
    return word << bits | word >> (32 - bits);
}

/* SHA-1 of the parent's digest and the number. */
tree_node tree_child(const tree_node *parent, int number) {
    static const uint32_t start[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    static const uint32_t constants[4] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    uint32_t w[16] = {[5] = (uint32_t)number, [6] = 1U << 31, [15] = 6 * 32}, h[5];
    memcpy(w, parent->digest, sizeof parent->digest);
    memcpy(h, start, sizeof h);
#pragma GCC unroll 80
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            w[t % 16] = rotated(w[(t + 13) % 16] ^ w[(t + 8) % 16] ^ w[(t + 2) % 16] ^ w[t % 16], 1);
        const uint32_t mixed = t / 20 % 2 ? h[1] ^ h[2] ^ h[3]
                               : t < 20   ? h[3] ^ (h[1] & (h[2] ^ h[3]))
                                          : (h[1] & h[2]) | (h[3] & (h[1] | h[2]));
        const uint32_t next = rotated(h[0], 5) + mixed + h[4] + constants[t / 20] + w[t % 16];
        h[4] = h[3];
        h[3] = h[2];
        h[2] = rotated(h[1], 30);
        h[1] = h[0];
        h[0] = next;
    }
    tree_node child;
    for (int i = 0; i < 5; i++)
        child.digest[i] = start[i] + h[i];
    child.child_count = child.digest[4] < 0.124 * UINT32_MAX ? NODE_CHILDREN : 0;
    return child;
}

tree_node tree_root(void) {
    return (tree_node){.child_count = ROOT_CHILDREN};
}

unsigned free_squares(board position) {
    return ~(position.columns | position.rising | position.falling) & ((1U << BOARD) - 1);
}

board with_queen(board position, unsigned square) {
    return (board){position.row + 1, position.columns | square, (position.rising | square) << 1,
                   (position.falling | square) >> 1};
}

long count_queens(board position) {
    long count = position.row == BOARD;
    for (unsigned squares = free_squares(position); squares; squares &= squares - 1)
        count += count_queens(with_queen(position, squares & -squares));
    return count;
}

void reset_keys(void) {
    for (size_t i = 0; i < KEY_COUNT; i++)
        keys[i] = spare_keys[i] = (uint32_t)hash_of(i);
}

void merge_halves(uint32_t *to, const uint32_t *from, size_t count) {
    const uint32_t *low = from, *const middle = from + count / 2, *high = middle, *const end = from + count;
    while (low < middle && high < end) {
        const bool takes_high = *high < *low;
        *to++ = takes_high ? *high : *low;
        high += takes_high;
        low += !takes_high;
    }
    while (low < middle)
        *to++ = *low++;
    while (high < end)
        *to++ = *high++;
}

void sort_serially(uint32_t *to, uint32_t *from, size_t count) {
    if (count < 2)
        return;
    sort_serially(from, to, count / 2);
    sort_serially(from + count / 2, to + count / 2, count - count / 2);
    merge_halves(to, from, count);
}
