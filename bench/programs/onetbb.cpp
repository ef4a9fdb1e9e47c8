#include "peer.h"

#include <deque>
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_group.h>

struct onetbb {
    static void enter(auto f) {
        f();
    }
    static void enter_loops(auto f) {
        f();
    }
    static void even_loop(size_t count, auto f) {
        tbb::parallel_for(size_t{0}, count, f, tbb::static_partitioner());
    }
    static void uneven_loop(size_t count, auto f) {
        tbb::parallel_for(size_t{0}, count, f);
    }

    using group = tbb::task_group;

    class flow {
        using message = tbb::flow::continue_msg;
        using node = tbb::flow::continue_node<message>;
        tbb::flow::graph graph;
        std::deque<node> nodes;
        std::vector<node *> sources;
        edge_finder<node *> edges;

      public:
        explicit flow(size_t blocks) : edges(blocks) {
        }

        void run(block_list reads, block_list writes, auto f) {
            node &added = nodes.emplace_back(graph, [f](const message &) { f(); });
            const auto &predecessors = edges.predecessors(reads, writes);
            for (node *const earlier : predecessors)
                tbb::flow::make_edge(*earlier, added);
            if (predecessors.empty())
                sources.push_back(&added);
            edges.add(&added, reads, writes);
        }

        void run_in_any_order(size_t a, size_t b, auto f) {
            run({}, list(a, b), f);
        }

        void wait() {
            for (node *const source : sources)
                source->try_put({});
            graph.wait_for_all();
        }
    };
};

void start_runtime(unsigned threads) {
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
}

void run_program(program which) {
    programs<onetbb>::run(which);
}
