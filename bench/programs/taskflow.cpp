// With ASYNC set, tasks with dependencies start while their graph is being built.
#include "peer.h"

#include <cstdlib>
#include <taskflow/algorithm/for_each.hpp>
#include <taskflow/taskflow.hpp>

static std::unique_ptr<tf::Executor> executor;

struct built {
    static void enter(auto f) {
        executor->async([f] { f(); }).get();
    }
    static void enter_loops(auto f) {
        enter(f);
    }

    static void loop(size_t count, auto f, auto partitioner) {
        tf::Taskflow graph;
        graph.for_each_index(size_t{0}, count, size_t{1}, f, partitioner);
        executor->corun(graph);
    }
    static void even_loop(size_t count, auto f) {
        loop(count, f, tf::StaticPartitioner());
    }
    static void uneven_loop(size_t count, auto f) {
        loop(count, f, tf::DynamicPartitioner());
    }

    struct group {
        tf::TaskGroup tasks = executor->task_group();
        void run(auto f) {
            tasks.silent_async(f);
        }
        void wait() {
            tasks.corun();
        }
    };

    struct flow {
        tf::Taskflow graph;
        edge_finder<tf::Task> edges;

        explicit flow(size_t blocks) : edges(blocks) {
        }

        void run(block_list reads, block_list writes, auto f) {
            tf::Task added = graph.emplace(f);
            for (const tf::Task &earlier : edges.predecessors(reads, writes))
                added.succeed(earlier);
            edges.add(added, reads, writes);
        }

        void run_in_any_order(size_t a, size_t b, auto f) {
            run({}, list(a, b), f);
        }
        void wait() {
            executor->corun(graph);
        }
    };
};

struct async : built {
    struct flow : group {
        edge_finder<tf::AsyncTask> edges;

        explicit flow(size_t blocks) : edges(blocks) {
        }

        void run(block_list reads, block_list writes, auto f) {
            auto &earlier = edges.predecessors(reads, writes);
            edges.add(tasks.silent_dependent_async(f, earlier.begin(), earlier.end()), reads, writes);
        }

        void run_in_any_order(size_t a, size_t b, auto f) {
            run({}, list(a, b), f);
        }
    };
};

void start_runtime(unsigned threads) {
    executor = std::make_unique<tf::Executor>(threads);
}

void run_program(program which) {
    if (getenv("ASYNC"))
        programs<async>::run(which);
    else
        programs<built>::run(which);
}
