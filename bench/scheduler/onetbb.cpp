// oneTBB's flow graph and task groups.
#include "runtime.h"

#include <deque>
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/task_group.h>
#include <vector>

class Flow {
    using Message = tbb::flow::continue_msg;
    using Node = tbb::flow::continue_node<Message>;
    tbb::flow::graph flow;
    std::deque<Node> nodes;
    std::vector<Node *> roots;

  public:
    explicit Flow(const graph *tasks) {
        for (int i = 0; i < tasks->count; i++) {
            const node &next = tasks->nodes[i];
            Node &made = nodes.emplace_back(flow, [tasks, i](Message) { tasks->run(i); });
            for (int edge = 0; edge < next.after_count; edge++)
                make_edge(nodes[nth(next.after, next.after_count, edge)], made);
            if (next.after_count == 0)
                roots.push_back(&made);
        }
    }

    void run() {
        for (Node *root : roots)
            root->try_put(Message());
        flow.wait_for_all();
    }
};

static Flow *recorded;

static void start(int threads) {
    static tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
}

static long fibonacci(int n) {
    if (n < 2)
        return n;
    long first = 0;
    tbb::task_group group;
    group.run([&first, n] { first = fibonacci(n - 1); });
    const long second = fibonacci(n - 2);
    group.wait();
    return first + second;
}

const runtime under_test = {
    .start = start,
    .run_with_edges = [](const graph *tasks) { Flow(tasks).run(); },
    .record = [](const graph *tasks) { recorded = new Flow(tasks); },
    .replay = [] { recorded->run(); },
    .fibonacci = fibonacci,
};
