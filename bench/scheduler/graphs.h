/* The task graphs, described once so that every runtime does the same work with the same compiled bodies. */
#ifndef BENCH_SCHEDULER_GRAPHS_H
#define BENCH_SCHEDULER_GRAPHS_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_EDGES = 3, WIDTH = 16, EMPTY_NODES = 1 << 16 };

/* The same order is given twice: as edges from earlier nodes, and as blocks of data. */
typedef struct node {
    int after[MAX_EDGES], after_count;
    int reads[MAX_EDGES], read_count, changes;
} node;

/* A node of "all16" follows WIDTH nodes in a row, of which its lists hold only the first. */
static inline int nth(const int *list, int count, int n) {
    return count > MAX_EDGES ? list[0] + n : list[n];
}

typedef struct graph {
    node *nodes;
    int count;
    void (*run)(int index);
    char *data;
    size_t block_bytes;
    int blocks;
} graph;

/* "independent", "chain", "stencil16", "wavefront", "fft16", "tree16" or "all16". Each node counts its runs
 * in a block of its own. One graph exists at a time. */
graph *make_graph(const char *shape, int count);

/* With steps above 0, a node also checks that its predecessors have run, and then calls spin(). */
void set_work(long steps);

/* A chain of dependent multiplications. */
void spin(long steps);

/* Ends the program unless all nodes have run equally often, and in order where they checked. */
void check_graph(void);

/* The tiled factorisation of a matrix of `tiles` by `tiles`, from cholesky.c. */
graph *make_cholesky(int tiles, int tile_side);
void reset_cholesky(void);

/* Ends the program unless the factor has the very bits that running the nodes in turn gives. */
void check_cholesky(void);

#endif
