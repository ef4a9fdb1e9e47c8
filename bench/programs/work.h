/* The data of each program, and the work that its jobs do. Every runtime is linked with the same compiled
 * work. */
#ifndef BENCH_PROGRAMS_WORK_H
#define BENCH_PROGRAMS_WORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum program {
    UTS,
    QUEENS,
    SORT,
    HEAT,
    STENCIL,
    MANDELBROT,
    DISTANCE,
    SKEW,
    FORCES,
    GATHER,
    PEAKS,
    LU
} program;

/* Each runtime defines these two. */
void start_runtime(unsigned threads);
void run_program(program which);

/* Gives the results that the others must match. */
void run_serially(program which);

/* The same bits for the same number. */
uint64_t hash_of(uint64_t number);

/* ---- trees.c: recursion ---- */

/* Unbalanced Tree Search on a binomial tree: the SHA-1 digest of a node decides whether it has children. */
enum { ROOT_CHILDREN = 2000, NODE_CHILDREN = 8 };
typedef struct tree_node {
    uint32_t digest[5];
    int child_count;
} tree_node;
extern long tree_total;
tree_node tree_root(void);
tree_node tree_child(const tree_node *parent, int number);

/* The ways to place 13 queens, with a job for each placing of up to four. */
enum { BOARD = 13, SPAWNED_ROWS = 4 };
typedef struct board {
    unsigned row, columns, rising, falling;
} board;
unsigned free_squares(board position);
board with_queen(board position, unsigned square);
long count_queens(board position);

/* Merge sort. The result of each step is in `to`; `from` starts with the same keys. */
enum { KEY_COUNT = 1 << 19, SERIAL_KEYS = 1024 };
extern uint32_t keys[KEY_COUNT], spare_keys[KEY_COUNT];
void reset_keys(void);
void sort_serially(uint32_t *to, uint32_t *from, size_t count);
void merge_halves(uint32_t *to, const uint32_t *from, size_t count);

/* ---- grids.c: loops over arrays ---- */

/* Jacobi steps from one grid to the other and back, on a square or a cube with a fixed border. */
typedef struct grids {
    float *cells[2];
    size_t side, count, steps;
} grids;
extern grids grid;
#define HEAT_AT(from, i, row)                                                                                \
    (0.25F * ((from)[(i)-1] + (from)[(i) + 1] + (from)[(i) - (row)] + (from)[(i) + (row)]))
#define STENCIL_AT(from, i, row, plane)                                                                      \
    (0.4F * (from)[i] + 0.4F * HEAT_AT(from, i, row) + 0.1F * ((from)[(i) - (plane)] + (from)[(i) + (plane)]))
void make_grids(size_t side, size_t count, size_t steps);
void reset_grids(void);
void relax_row(size_t step, size_t y);
void relax_plane(size_t step, size_t z);

enum { PICTURE_SIDE = 640 };
extern uint8_t picture[PICTURE_SIDE][PICTURE_SIDE];
void draw_row(size_t y);

/* The edit distance of two texts, by tiles. Row 0 and column 0 of `tiles` are the border. */
enum { TILE_SIDE = 64, TILES = 64 };
typedef struct tile_edges {
    int bottom[TILE_SIDE + 1], right[TILE_SIDE + 1];
} tile_edges;
extern tile_edges tiles[TILES + 1][TILES + 1];
void reset_tiles(void);
void fill_tile(const tile_edges *above, const tile_edges *left, tile_edges *own, size_t x, size_t y);

/* ---- blocks.c: jobs on blocks ---- */

/* Independent jobs, of which one in a thousand is 5,000 times as long as the rest. */
enum { ITEMS = 20000 };
typedef struct item {
    uint64_t value, padding[7];
} item;
extern item items[ITEMS];
extern bool has_burst; /* the long jobs come one after the other */
void compute_item(item *result, size_t number);

/* Gravity between each pair of groups of bodies. */
enum { GROUPS = 16, GROUP_BODIES = 256 };
typedef struct vectors {
    double x[GROUP_BODIES], y[GROUP_BODIES], z[GROUP_BODIES];
} vectors;
extern vectors places[GROUPS], forces[GROUPS];
void reset_bodies(void);
void attract(const vectors *a, const vectors *b, vectors *on_a, vectors *on_b);

/* Twenty separate blocks are filled and then added to a total, many times over. */
enum { PARTS = 20, PART_LENGTH = 8192, GATHERS = 200 };
extern float *parts[PARTS], total[PART_LENGTH];
void reset_parts(void);
void fill_part(float *part, unsigned seed);
void add_parts(const float *const *from, size_t count, float *to);

/* The strongest bin of each signal's spectrum. The peers get the spectrum from FFTW. */
enum { SIGNALS = 256, POINTS = 16384 };
extern float signals[SIGNALS][2 * POINTS];
extern int peaks[SIGNALS];
void make_signals(void);
int strongest_bin(const float *spectrum);
int peak_by_fftw(size_t signal);

/* LU without pivoting of a matrix in which most blocks are zero. `has_block` includes those that fill in. */
enum { BLOCKS = 48, BLOCK_SIDE = 32 };
typedef struct block {
    float at[BLOCK_SIDE][BLOCK_SIDE];
} block;
extern block matrix[BLOCKS][BLOCKS];
extern bool has_block[BLOCKS][BLOCKS];
void reset_matrix(void);
void factorise_block(block *diagonal);
void solve_right(const block *diagonal, block *right);
void solve_below(const block *diagonal, block *below);
void subtract_product(const block *left, const block *above, block *inner);

#ifdef __cplusplus
}
#endif
#endif
