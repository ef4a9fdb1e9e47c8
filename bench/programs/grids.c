#include "scheduler/measure.h"
#include "work.h"

#include <string.h>

grids grid;
uint8_t picture[PICTURE_SIDE][PICTURE_SIDE];
tile_edges tiles[TILES + 1][TILES + 1];
static char texts[2][TILES * TILE_SIDE];

void make_grids(size_t side, size_t count, size_t steps) {
    grid = (grids){{allocate(count * sizeof(float)), allocate(count * sizeof(float))}, side, count, steps};
}

void reset_grids(void) {
    for (uint32_t i = 0; i < grid.count; i++)
        grid.cells[0][i] = grid.cells[1][i] = (float)(i * 0x9e3779b9U >> 24) / 256;
}

void relax_row(size_t step, size_t y) {
    const float *restrict const from = grid.cells[step % 2];
    float *restrict const to = grid.cells[1 - step % 2];
    const size_t row = grid.side;
    for (size_t i = y * row + 1; i < y * row + row - 1; i++)
        to[i] = HEAT_AT(from, i, row);
}

void relax_plane(size_t step, size_t z) {
    const float *restrict const from = grid.cells[step % 2];
    float *restrict const to = grid.cells[1 - step % 2];
    const size_t row = grid.side, plane = row * row;
    for (size_t first = z * plane + row; first < z * plane + plane - row; first += row)
        for (size_t i = first + 1; i < first + row - 1; i++)
            to[i] = STENCIL_AT(from, i, row, plane);
}

void draw_row(size_t y) {
    for (size_t x = 0; x < PICTURE_SIDE; x++) {
        const double c_re = 2.5 * (double)x / PICTURE_SIDE - 2, c_im = 2.5 * (double)y / PICTURE_SIDE - 0.75;
        uint8_t turns = 0;
        for (double re = 0, im = 0; turns < 100 && re * re + im * im < 4; turns++) {
            const double next_re = re * re - im * im + c_re;
            im = 2 * re * im + c_im;
            re = next_re;
        }
        picture[y][x] = turns;
    }
}

void reset_tiles(void) {
    memset(tiles, 0, sizeof tiles);
    for (size_t i = 0; i < sizeof texts[0]; i++) {
        texts[0][i] = "ACGT"[hash_of(2 * i) % 4];
        texts[1][i] = "ACGT"[hash_of(2 * i + 1) % 4];
    }
    for (int tile = 0; tile < TILES; tile++)
        for (int i = 0; i <= TILE_SIDE; i++)
            tiles[0][tile + 1].bottom[i] = tiles[tile + 1][0].right[i] = tile * TILE_SIDE + i;
}

static int least(int a, int b) {
    return a < b ? a : b;
}

void fill_tile(const tile_edges *above, const tile_edges *left, tile_edges *own, size_t x, size_t y) {
    const char *const across = texts[0] + (x - 1) * TILE_SIDE, *const down = texts[1] + (y - 1) * TILE_SIDE;
    int row[TILE_SIDE + 1];
    memcpy(row, above->bottom, sizeof row);
    own->right[0] = row[TILE_SIDE];
    for (size_t i = 0; i < TILE_SIDE; i++) {
        int corner = row[0], last = row[0] = left->right[i + 1];
        for (size_t j = 0; j < TILE_SIDE; j++) {
            last = least(least(corner + (across[j] != down[i]), row[j + 1] + 1), last + 1);
            corner = row[j + 1];
            row[j + 1] = last;
        }
        own->right[i + 1] = last;
    }
    memcpy(own->bottom, row, sizeof row);
}
