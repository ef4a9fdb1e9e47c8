// The programs on any peer. Its class has:
//   enter(f)             calls f where it may start tasks
//   enter_loops(f)       and where it may run loops
//   even_loop(n, f)      a parallel loop whose turns take equal times
//   uneven_loop(n, f)    and one whose turns do not
//   group                tasks without dependencies: run(f), and then wait()
//   flow(blocks)         tasks that use numbered blocks: run(reads, writes, f) or run_in_any_order(a, b, f),
//   and then
//                        wait()
#ifndef BENCH_PROGRAMS_PEER_H
#define BENCH_PROGRAMS_PEER_H

#include "work.h"

#include <array>
#include <numeric>
#include <span>
#include <vector>

using block_list = std::span<const size_t>;

template <class... Numbers> std::array<size_t, sizeof...(Numbers)> list(Numbers... numbers) {
    return {numbers...};
}

// For peers that take edges between tasks: finds them from the blocks' numbers.
template <class Task> class edge_finder {
    std::vector<std::vector<Task>> writers, readers; // at most one writer for each block
    std::vector<Task> found;

  public:
    explicit edge_finder(size_t blocks) : writers(blocks), readers(blocks) {
    }

    std::vector<Task> &predecessors(block_list reads, block_list writes) {
        found.clear();
        for (const size_t i : reads)
            found.insert(found.end(), writers[i].begin(), writers[i].end());
        for (const size_t i : writes) {
            const auto &earlier = readers[i].empty() ? writers[i] : readers[i];
            found.insert(found.end(), earlier.begin(), earlier.end());
        }
        return found;
    }

    void add(const Task &task, block_list reads, block_list writes) {
        for (const size_t i : reads)
            readers[i].push_back(task);
        for (const size_t i : writes) {
            writers[i].assign(1, task);
            readers[i].clear();
        }
    }
};

template <class Peer> struct programs {
    static long visit(const tree_node &node) {
        if (!node.child_count)
            return 1;
        long few[NODE_CHILDREN];
        std::vector<long> many(node.child_count > NODE_CHILDREN ? node.child_count : 0);
        long *const sizes = many.empty() ? few : many.data();
        typename Peer::group tasks;
        for (int i = 0; i < node.child_count; i++)
            tasks.run([child = tree_child(&node, i), size = sizes + i] { *size = visit(child); });
        tasks.wait();
        return std::accumulate(sizes, sizes + node.child_count, 1L);
    }

    static long place(board position) {
        if (position.row == SPAWNED_ROWS)
            return count_queens(position);
        long counts[BOARD], *end = counts;
        typename Peer::group tasks;
        for (unsigned squares = free_squares(position); squares; squares &= squares - 1)
            tasks.run(
                [next = with_queen(position, squares & -squares), ways = end++] { *ways = place(next); });
        tasks.wait();
        return std::accumulate(counts, end, 0L);
    }

    static void sort(uint32_t *to, uint32_t *from, size_t count) {
        if (count <= SERIAL_KEYS)
            return sort_serially(to, from, count);
        const size_t half = count / 2;
        typename Peer::group tasks;
        tasks.run([=] { sort(from, to, half); });
        sort(from + half, to + half, count - half);
        tasks.wait();
        merge_halves(to, from, count);
    }

    template <auto relax_line> static void relax() {
        for (size_t step = 0; step < grid.steps; step++)
            Peer::even_loop(grid.side - 2, [=](size_t line) { relax_line(step, line + 1); });
    }

    static void edit_distance() {
        constexpr size_t row = TILES + 1;
        typename Peer::flow tasks(row * row);
        for (size_t y = 1; y <= TILES; y++)
            for (size_t x = 1; x <= TILES; x++)
                tasks.run(list((y - 1) * row + x, y * row + x - 1), list(y * row + x),
                          [=] { fill_tile(&tiles[y - 1][x], &tiles[y][x - 1], &tiles[y][x], x, y); });
        tasks.wait();
    }

    static void skew() {
        typename Peer::group tasks;
        for (size_t i = 0; i < ITEMS; i++)
            tasks.run([=] { compute_item(&items[i], i); });
        tasks.wait();
    }

    static void n_body() {
        typename Peer::flow tasks(GROUPS);
        for (size_t a = 0; a < GROUPS; a++)
            for (size_t b = a; b < GROUPS; b++)
                tasks.run_in_any_order(a, b,
                                       [=] { attract(&places[a], &places[b], &forces[a], &forces[b]); });
        tasks.wait();
    }

    static void gather() {
        constexpr size_t sum = PARTS;
        std::array<size_t, PARTS> all;
        std::iota(all.begin(), all.end(), 0);
        typename Peer::flow tasks(PARTS + 1);
        for (unsigned round = 0; round < GATHERS; round++) {
            for (const size_t i : all)
                tasks.run({}, list(i), [=] { fill_part(parts[i], round + i); });
            tasks.run(all, list(sum), [] { add_parts(parts, PARTS, total); });
        }
        tasks.wait();
    }

    static void sparse_lu() {
        const auto at = [](size_t y, size_t x) { return y * BLOCKS + x; };
        typename Peer::flow tasks(at(BLOCKS, 0));
        for (size_t k = 0; k < BLOCKS; k++) {
            block *const diagonal = &matrix[k][k];
            tasks.run({}, list(at(k, k)), [=] { factorise_block(diagonal); });
            for (size_t i = k + 1; i < BLOCKS; i++) {
                if (has_block[k][i])
                    tasks.run(list(at(k, k)), list(at(k, i)), [=] { solve_right(diagonal, &matrix[k][i]); });
                if (has_block[i][k])
                    tasks.run(list(at(k, k)), list(at(i, k)), [=] { solve_below(diagonal, &matrix[i][k]); });
            }
            for (size_t y = k + 1; y < BLOCKS; y++)
                for (size_t x = k + 1; x < BLOCKS; x++)
                    if (has_block[y][k] && has_block[k][x])
                        tasks.run(list(at(y, k), at(k, x)), list(at(y, x)),
                                  [=] { subtract_product(&matrix[y][k], &matrix[k][x], &matrix[y][x]); });
        }
        tasks.wait();
    }

    static void run(program which) {
        switch (which) {
        case UTS:
            return Peer::enter([] { tree_total = visit(tree_root()); });
        case QUEENS:
            return Peer::enter([] { tree_total = place({}); });
        case SORT:
            return Peer::enter([] { sort(keys, spare_keys, KEY_COUNT); });
        case HEAT:
            return Peer::enter_loops(relax<relax_row>);
        case STENCIL:
            return Peer::enter_loops(relax<relax_plane>);
        case MANDELBROT:
            return Peer::enter_loops([] { Peer::uneven_loop(PICTURE_SIDE, draw_row); });
        case DISTANCE:
            return Peer::enter(edit_distance);
        case SKEW:
            return Peer::enter(skew);
        case FORCES:
            return Peer::enter(n_body);
        case GATHER:
            return Peer::enter(gather);
        case PEAKS:
            return Peer::enter_loops(
                [] { Peer::uneven_loop(SIGNALS, [](size_t i) { peaks[i] = peak_by_fftw(i); }); });
        case LU:
            return Peer::enter(sparse_lu);
        }
    }
};

#endif
