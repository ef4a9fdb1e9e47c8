/* Nanoseconds for each empty job on four graphs: built and run once with explicit edges, and replayed. */
#include "ceria_graphs.h"

#include <stdio.h>
#include <stdlib.h>

static const graph *tasks;

static void run_once(void) {
    run_with_edges(tasks);
}

int main(int argc, char **argv) {
    char *end = NULL;
    const long threads = argc == 2 ? strtol(argv[1], &end, 10) : 0;
    if (threads < 1 || threads > CERIA_MAX_WORKERS || *end) {
        fputs("Usage: overhead THREADS\n", stderr);
        return 2;
    }
    static const char *const shapes[] = {"independent", "chain", "stencil16", "wavefront"};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        start_ceria((int)threads);
        tasks = make_graph(shapes[i], EMPTY_NODES);
        prepare_graph(tasks);
        const double once = median_seconds(run_once, NULL);
        record_graph(tasks);
        const double again = median_seconds(replay_graph, NULL);
        check_graph();
        ceria_close(scheduler);
        printf("%-12s once %7.0f again %7.0f\n", shapes[i], 1e9 * once / EMPTY_NODES,
               1e9 * again / EMPTY_NODES);
    }
    return 0;
}
