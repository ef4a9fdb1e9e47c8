/* Aligns two files, and prints the fewest insertions, deletions and changes that turn one into the other.
 * The table is cut into tiles, of which only the edges are kept. A tile shares them with the tiles above it
 * and to its left, so the jobs run as a wavefront although no order is written out. */
#include "whole_file.h"

enum { TILE = 256 };

/* clang-format off */

CERIA_HELPERS(scoring, static inline int larger(int a, int b) { return a > b ? a : b; });

/* A cell is the edits saved against deleting all of one prefix and inserting all of the other, so the table's
 * own edges are the zeros of a new buffer. `top` and `left`, which begins with the corner, become the tile's
 * bottom and right edges. A tile is one index, since its cells depend on each other. */
CERIA_KERNEL(align_tile,
    (USES(scoring), IN(char, across), IN(char, down), OUT(int, top), OUT(int, left),
     PARAM(size_t, columns), PARAM(size_t, rows)), {
    int corner = left[0];
    left[0] = top[columns - 1];
    for (size_t row = 0; row < rows; row++) {
        const char letter = down[row];
        int diagonal = corner, cell = left[row + 1];
        corner = cell;
        for (size_t column = 0; column < columns; column++) {
            const int above = top[column];
            cell = larger(cell, larger(above, diagonal + 1 + (across[column] == letter)));
            top[column] = cell;
            diagonal = above;
        }
        left[row + 1] = cell;
    }
});

/* clang-format on */

static size_t tile_length(size_t first, size_t length) {
    return length - first < TILE ? length - first : TILE;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4)
        errx(2, "Usage: edit-distance FILE FILE [DEVICE]");
    ceria_error error;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.device = argv[3]}, &error);
    if (!s)
        errx(1, "%s", error.message);
    const ceria_view across = read_whole_file(s, argv[1]), down = read_whole_file(s, argv[2]);
    const size_t width = across.row_bytes, height = down.row_bytes;

    const ceria_view top = ceria_alloc(s, width * sizeof(int));
    for (size_t y = 0; y < height; y += TILE) {
        const ceria_view left = ceria_alloc(s, (TILE + 1) * sizeof(int));
        for (size_t x = 0; x < width; x += TILE) {
            const align_tile_params tile = {tile_length(x, width), tile_length(y, height)};
            const ceria_view edge = ceria_slice(top, x * sizeof(int), tile.columns * sizeof(int));
            ceria_spawn(
                s, &(ceria_job){.task = &align_tile,
                                .in = {ceria_slice(across, x, tile.columns), ceria_slice(down, y, tile.rows)},
                                .out = {edge, left},
                                .params = &tile,
                                .range = {1}});
        }
        ceria_free(s, left); /* after its jobs */
    }

    const int *const saved = ceria_acquire(s, top, &error);
    if (!saved)
        errx(1, "%s", error.message);
    printf("%zu\n", width + height - (size_t)saved[width - 1]);
    ceria_close(s);
}
