// Taskflow. With ASYNC set, a graph that is run once starts while it is built.
#include "runtime.h"

#include <cstdlib>
#include <taskflow/taskflow.hpp>
#include <vector>

static tf::Executor *executor;
static tf::Taskflow recorded;
static bool is_async;

static void start(int threads) {
    executor = new tf::Executor(threads);
    is_async = std::getenv("ASYNC");
}

static void build(const graph *tasks, tf::Taskflow &flow) {
    static std::vector<tf::Task> made(tasks->count);
    for (int i = 0; i < tasks->count; i++) {
        const node &next = tasks->nodes[i];
        made[i] = flow.emplace([tasks, i] { tasks->run(i); });
        for (int edge = 0; edge < next.after_count; edge++)
            made[nth(next.after, next.after_count, edge)].precede(made[i]);
    }
}

static void run_async(const graph *tasks) {
    static std::vector<tf::AsyncTask> made;
    made.reserve(tasks->count);
    for (int i = 0; i < tasks->count; i++) {
        const node &next = tasks->nodes[i];
        const auto body = [tasks, i] { tasks->run(i); };
        const auto after = [&](int edge) -> tf::AsyncTask & { return made[next.after[edge]]; };
        switch (next.after_count) {
        case 0:
            made.push_back(executor->silent_dependent_async(body));
            break;
        case 1:
            made.push_back(executor->silent_dependent_async(body, after(0)));
            break;
        case 2:
            made.push_back(executor->silent_dependent_async(body, after(0), after(1)));
            break;
        case WIDTH:
            made.push_back(executor->silent_dependent_async(body, &after(0), &after(0) + WIDTH));
            break;
        default:
            made.push_back(executor->silent_dependent_async(body, after(0), after(1), after(2)));
        }
    }
    executor->wait_for_all();
    made.clear();
}

static void run_with_edges(const graph *tasks) {
    if (is_async)
        return run_async(tasks);
    tf::Taskflow flow;
    build(tasks, flow);
    executor->run(flow).wait();
}

const runtime under_test = {
    .start = start,
    .run_with_edges = run_with_edges,
    .record = [](const graph *tasks) { build(tasks, recorded); },
    .replay = [] { executor->run(recorded).wait(); },
};
