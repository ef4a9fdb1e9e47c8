/* The programs on Ceria, written the plain way. */
#include "scheduler/measure.h"
#include "work.h"

#include <ceria.h>
#include <ceria/fft.h>

static ceria_scheduler *s;
static ceria_error error;

static ceria_view element(ceria_view array, size_t index, size_t bytes) {
    return ceria_slice(array, index * bytes, bytes);
}

/* ---- Recursion ---- */

static ceria_status add_up(const ceria_call *call, const long *counts, int children, long *sum) {
    const ceria_status status = children ? ceria_wait_all(call->scheduler, call->error) : CERIA_OK;
    for (int i = 0; i < children; i++)
        *sum += counts[i];
    return status;
}

static const ceria_task visit, place, sort;

CERIA_TASK(visit, (PARAM(tree_node, node), PARAM(long *, size)), {
    long sizes[node.child_count + 1];
    for (int i = 0; i < node.child_count; i++)
        ceria_spawn(s, &(ceria_job){&visit, .params = &(visit_params){tree_child(&node, i), &sizes[i]}});
    *size = 1;
    return add_up(call, sizes, node.child_count, size);
});

CERIA_TASK(place, (PARAM(board, position), PARAM(long *, ways)), {
    if (position.row == SPAWNED_ROWS) {
        *ways = count_queens(position);
        return CERIA_OK;
    }
    long counts[BOARD];
    int children = 0;
    for (unsigned squares = free_squares(position); squares; squares &= squares - 1) {
        const place_params child = {with_queen(position, squares & -squares), &counts[children++]};
        ceria_spawn(s, &(ceria_job){&place, .params = &child});
    }
    *ways = 0;
    return add_up(call, counts, children, ways);
});

CERIA_TASK(sort, (PARAM(uint32_t *, to), PARAM(uint32_t *, from), PARAM(size_t, count)), {
    if (count <= SERIAL_KEYS) {
        sort_serially(to, from, count);
        return CERIA_OK;
    }
    const size_t half = count / 2;
    ceria_spawn(s, &(ceria_job){&sort, .params = &(sort_params){from, to, half}});
    ceria_spawn(s, &(ceria_job){&sort, .params = &(sort_params){from + half, to + half, count - half}});
    const ceria_status status = ceria_wait_all(s, call->error);
    merge_halves(to, from, count);
    return status;
});

static void uts(void) {
    ceria_spawn(s, &(ceria_job){&visit, .params = &(visit_params){tree_root(), &tree_total}});
}

static void queens(void) {
    ceria_spawn(s, &(ceria_job){&place, .params = &(place_params){.ways = &tree_total}});
}

static void merge_sort(void) {
    ceria_spawn(s, &(ceria_job){&sort, .params = &(sort_params){keys, spare_keys, KEY_COUNT}});
}

/* ---- Loops over arrays ---- */

CERIA_KERNEL(heat_step, (IN(float, from, HALO(1)), OUT(float, to, OWN_ROWS)), {
    const size_t i = y * from_pitch + x + 1;
    if (y > 0 && y < height - 1)
        to[i] = HEAT_AT(from, i, from_pitch);
});

static void heat(void) {
    ceria_view views[2];
    for (size_t i = 0; i < 2; i++)
        views[i] =
            ceria_matrix(ceria_wrap(s, grid.cells[i], grid.count * sizeof(float)), grid.side * sizeof(float));
    for (size_t step = 0; step < grid.steps; step++)
        ceria_spawn(s, &(ceria_job){&heat_step, .in = {views[step % 2]}, .out = {views[1 - step % 2]},
                                    .range = {grid.side - 2, grid.side}});
    ceria_free(s, views[0]);
    ceria_free(s, views[1]);
}

CERIA_KERNEL(stencil_step, (IN(float, from, VOLUME, HALO(1), GHOSTS), OUT(float, to, VOLUME, OWN_ELEMENT)), {
    const size_t i = (z + 1) * from_plane_pitch + (y + 1) * from_pitch + x + 1;
    to[z * to_plane_pitch + y * to_pitch + x] = STENCIL_AT(from, i, from_pitch, from_plane_pitch);
});

static void stencil(void) {
    const size_t n = grid.side - 2, cell = sizeof(float);
    ceria_view cubes[2];
    for (size_t i = 0; i < 2; i++)
        cubes[i] = ceria_volume(ceria_wrap(s, grid.cells[i], grid.count * cell), grid.side * cell, grid.side);
    for (size_t step = 0; step < grid.steps; step++)
        ceria_spawn(s, &(ceria_job){&stencil_step, .in = {cubes[step % 2]},
                                    .out = {ceria_box(cubes[1 - step % 2], cell, 1, 1, n * cell, n, n)},
                                    .range = {n, n, n}});
    ceria_free(s, cubes[0]);
    ceria_free(s, cubes[1]);
}

static void draw_rows(size_t begin, size_t end, void *data) {
    (void)data;
    for (size_t y = begin; y < end; y++)
        draw_row(y);
}

static void mandelbrot(void) {
    if (ceria_for(s, PICTURE_SIDE, draw_rows, NULL, &error) != CERIA_OK)
        give_up(error.message);
}

CERIA_TASK(compare_texts,
           (IN(tile_edges, above), IN(tile_edges, left), OUT(tile_edges, own), PARAM(size_t, x),
            PARAM(size_t, y)),
           {
               fill_tile(above, left, own, x, y);
               return CERIA_OK;
           });

static void edit_distance(void) {
    const ceria_view all = ceria_wrap(s, tiles, sizeof tiles);
    for (size_t y = 1; y <= TILES; y++)
        for (size_t x = 1; x <= TILES; x++) {
            const size_t own = y * (TILES + 1) + x, bytes = sizeof(tile_edges);
            ceria_spawn(
                s, &(ceria_job){&compare_texts,
                                .in = {element(all, own - (TILES + 1), bytes), element(all, own - 1, bytes)},
                                .out = {element(all, own, bytes)}, .params = &(compare_texts_params){x, y}});
        }
    ceria_free(s, all);
}

/* ---- Jobs on blocks ---- */

CERIA_TASK(compute, (OUT(item, result), PARAM(size_t, number)), {
    compute_item(result, number);
    return CERIA_OK;
});

static void skew(void) {
    const ceria_view all = ceria_wrap(s, items, sizeof items);
    for (size_t i = 0; i < ITEMS; i++)
        ceria_spawn(s, &(ceria_job){&compute, .out = {element(all, i, sizeof(item))},
                                    .params = &(compute_params){i}});
    ceria_free(s, all);
}

CERIA_TASK(within_group, (IN(vectors, a), OUT(vectors, on_a, ANY_ORDER)), {
    attract(a, a, on_a, on_a);
    return CERIA_OK;
});

CERIA_TASK(between_groups,
           (IN(vectors, a), IN(vectors, b), OUT(vectors, on_a, ANY_ORDER), OUT(vectors, on_b, ANY_ORDER)), {
               attract(a, b, on_a, on_b);
               return CERIA_OK;
           });

static void n_body(void) {
    const ceria_view at = ceria_wrap_const(s, places, sizeof places),
                     on = ceria_wrap(s, forces, sizeof forces);
    const size_t bytes = sizeof(vectors);
    for (size_t a = 0; a < GROUPS; a++) {
        ceria_spawn(
            s, &(ceria_job){&within_group, .in = {element(at, a, bytes)}, .out = {element(on, a, bytes)}});
        for (size_t b = a + 1; b < GROUPS; b++)
            ceria_spawn(s, &(ceria_job){&between_groups, .in = {element(at, a, bytes), element(at, b, bytes)},
                                        .out = {element(on, a, bytes), element(on, b, bytes)}});
    }
    ceria_free(s, at);
    ceria_free(s, on);
}

CERIA_TASK(fill, (OUT(float, part, OVERWRITES), PARAM(unsigned, seed)), {
    fill_part(part, seed);
    return CERIA_OK;
});

CERIA_TASK(add_five, (IN(float, a), IN(float, b), IN(float, c), IN(float, d), IN(float, e), OUT(float, sum)),
           {
               add_parts((const float *[]){a, b, c, d, e}, 5, sum);
               return CERIA_OK;
           });

static void gather(void) {
    const ceria_view sum = ceria_wrap(s, total, sizeof total);
    ceria_view views[PARTS];
    for (size_t i = 0; i < PARTS; i++)
        views[i] = ceria_wrap(s, parts[i], sizeof total);
    for (unsigned round = 0; round < GATHERS; round++) {
        for (unsigned i = 0; i < PARTS; i++)
            ceria_spawn(s, &(ceria_job){&fill, .out = {views[i]}, .params = &(fill_params){round + i}});
        for (const ceria_view *five = views; five < views + PARTS; five += 5)
            ceria_spawn(s, &(ceria_job){&add_five, .in = {five[0], five[1], five[2], five[3], five[4]},
                                        .out = {sum}});
    }
    for (size_t i = 0; i < PARTS; i++)
        ceria_free(s, views[i]);
    ceria_free(s, sum);
}

static ceria_fft *plan;

CERIA_TASK(find_peak, (IN(float, signal), OUT(int, peak)), {
    float *const spectrum = ceria_scratch(call, sizeof signals[0]);
    const ceria_status status =
        spectrum ? ceria_fft_run(plan, signal, spectrum, call->error) : CERIA_NO_MEMORY;
    if (status == CERIA_OK)
        *peak = strongest_bin(spectrum);
    return status;
});

static void fft_in_job(void) {
    if (!plan && !(plan = ceria_fft_plan(s, &(ceria_fft_options){.shape = {POINTS}}, &error)))
        give_up(error.message);
    const ceria_view in = ceria_wrap_const(s, signals, sizeof signals),
                     out = ceria_wrap(s, peaks, sizeof peaks);
    for (size_t i = 0; i < SIGNALS; i++)
        ceria_spawn(s, &(ceria_job){&find_peak, .in = {element(in, i, sizeof signals[0])},
                                    .out = {element(out, i, sizeof(int))}});
    ceria_free(s, in);
    ceria_free(s, out);
}

CERIA_TASK(factorise, (OUT(block, diagonal)), {
    factorise_block(diagonal);
    return CERIA_OK;
});

CERIA_TASK(right_of, (IN(block, diagonal), OUT(block, right)), {
    solve_right(diagonal, right);
    return CERIA_OK;
});

CERIA_TASK(below_of, (IN(block, diagonal), OUT(block, below)), {
    solve_below(diagonal, below);
    return CERIA_OK;
});

CERIA_TASK(update, (IN(block, left), IN(block, above), OUT(block, inner)), {
    subtract_product(left, above, inner);
    return CERIA_OK;
});

static ceria_view block_at(ceria_view all, size_t y, size_t x) {
    return element(all, y * BLOCKS + x, sizeof(block));
}

static void sparse_lu(void) {
    const ceria_view all = ceria_wrap(s, matrix, sizeof matrix);
    for (size_t k = 0; k < BLOCKS; k++) {
        const ceria_view diagonal = block_at(all, k, k);
        ceria_spawn(s, &(ceria_job){&factorise, .out = {diagonal}});
        for (size_t i = k + 1; i < BLOCKS; i++) {
            if (has_block[k][i])
                ceria_spawn(s, &(ceria_job){&right_of, .in = {diagonal}, .out = {block_at(all, k, i)}});
            if (has_block[i][k])
                ceria_spawn(s, &(ceria_job){&below_of, .in = {diagonal}, .out = {block_at(all, i, k)}});
        }
        for (size_t y = k + 1; y < BLOCKS; y++)
            for (size_t x = k + 1; x < BLOCKS; x++)
                if (has_block[y][k] && has_block[k][x])
                    ceria_spawn(s, &(ceria_job){&update, .in = {block_at(all, y, k), block_at(all, k, x)},
                                                .out = {block_at(all, y, x)}});
    }
    ceria_free(s, all);
}

void start_runtime(unsigned threads) {
    if (!(s = ceria_open(&(ceria_options){.workers = threads}, &error)))
        give_up(error.message);
}

void run_program(program which) {
    static void (*const programs[])(void) = {
        [UTS] = uts,         [QUEENS] = queens,         [SORT] = merge_sort,        [HEAT] = heat,
        [STENCIL] = stencil, [MANDELBROT] = mandelbrot, [DISTANCE] = edit_distance, [SKEW] = skew,
        [FORCES] = n_body,   [GATHER] = gather,         [PEAKS] = fft_in_job,       [LU] = sparse_lu};
    programs[which]();
    if (ceria_wait_all(s, &error) != CERIA_OK)
        give_up(error.message);
}
