// Tests <ceria.hpp>, and exceptions in the macros. It needs no test library, so tests/install can use it too.
#include <ceria.hpp>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <thread>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

namespace {

using ceria::in;
using ceria::out;

void expect(bool holds, const char *text, int line) {
    if (!holds) {
        std::cerr << "line " << line << ": " << text << '\n';
        std::abort();
    }
}

bool wait_throws(const ceria::scheduler &s, ceria_status status, const char *words) {
    try {
        s.wait_all();
    } catch (const ceria::error &failure) {
        return failure.status() == status && std::string(failure.what()).find(words) != std::string::npos;
    }
    return false;
}

void lambdas_are_ordered_by_their_views(const ceria::scheduler &s) {
    const std::vector<int> ones(6000, 1);
    const auto source = s.wrap(ones);
    const auto values = s.alloc<int>(6000);
    const auto total = s.alloc<long>(1);
    const int step = 2;
    s.spawn_for(
        6000, [step](size_t i, auto to, auto from) { to[i] = from[i] + step * static_cast<int>(i); },
        ceria::overwrite(values), in(source));
    s.spawn([](auto tile) { tile.row(1)[0] = 0; }, out(values.matrix(100).tile(3, 1, 2, 2)));
    s.spawn([](auto all, auto sum) { sum[0] = std::accumulate(all.begin(), all.end(), 0L); }, in(values),
            out(total));
    s.spawn_for(
        0, [](size_t, auto sum) { sum[0] = 0; }, out(total));
    EXPECT(s.acquire(total)[0] == 6000L * 6000 - (2 * 203 + 1));
}

void captures_are_destroyed_whatever_becomes_of_the_job(const ceria::scheduler &s) {
    const auto shared = std::make_shared<int>(5);
    const auto value = s.alloc<int>(1);
    s.spawn([shared, only = std::make_unique<int>(2)](auto to) { to[0] = *shared + *only; }, out(value));
    EXPECT(s.acquire(value)[0] == 7);
    s.spawn(
        {"first"}, [shared](auto) { throw std::runtime_error("no luck"); }, out(value));
    s.spawn([shared](auto) { EXPECT(false); }, in(value));
    EXPECT(wait_throws(s, CERIA_FAILED, "task \"first\": it threw an exception: no luck"));
    s.spawn([shared](auto) { EXPECT(false); }, in(value.slice(SIZE_MAX / 4 + 1, 1)));
    EXPECT(wait_throws(s, CERIA_INVALID, "outside a view"));
    EXPECT(shared.use_count() == 1);
}

CERIA_KERNEL(throwing_kernel, (PARAM(size_t, at)), {
    if (x == at)
        throw std::bad_alloc();
});
CERIA_TASK(throwing_task, (PARAM(size_t, at)), { throw static_cast<int>(at); });

void an_exception_in_a_macro_fails_its_job(const ceria::scheduler &s) {
    const size_t at = 70000;
    ceria_job job{};
    job.task = &throwing_task;
    job.params = &at;
    ceria_spawn(s.get(), &job);
    EXPECT(wait_throws(s, CERIA_FAILED, "task \"throwing_task\": it threw"));
    job.task = &throwing_kernel;
    job.range[0] = 2 * at;
    ceria_spawn(s.get(), &job);
    EXPECT(wait_throws(s, CERIA_NO_MEMORY, "throwing_kernel"));
}

void count_down(const ceria::scheduler &s, ceria::view<int> part) {
    s.spawn(
        [&s](const ceria_call &call, ceria::span<int> values) {
            EXPECT(ceria_worker_index(&call) < ceria_worker_count(s.get()));
            for (int &value : values)
                value++;
            if (values.size() > 1)
                count_down(s, values.own_view().slice(1, values.size() - 1));
        },
        out(part));
}

void children_and_graphs_work(const ceria::scheduler &s) {
    const auto values = s.alloc<int>(5);
    const ceria::graph graph = s.record([&] { count_down(s, values); });
    s.replay(graph);
    s.wait(s.replay(graph));
    EXPECT(s.acquire(values)[0] == 2 && s.acquire(values)[4] == 10);
}

void a_wrapped_buffer_outlasts_its_jobs_and_keeps_their_errors(const ceria::scheduler &s) {
    int value = 0;
    {
        ceria::buffer<int> moved;
        moved = s.wrap(&value, 1);
        s.spawn(
            [](auto to) {
                std::this_thread::sleep_for(std::chrono::milliseconds(20));
                to[0] = 1;
                throw std::runtime_error("late");
            },
            out(moved));
    }
    EXPECT(value == 1);
    EXPECT(wait_throws(s, CERIA_FAILED, "late"));
    EXPECT(s.wrap(&value, 1).get().buffer != nullptr); // it could not be wrapped twice
}

void a_parallel_loop_visits_each_index_and_rethrows(const ceria::scheduler &s) {
    std::vector<size_t> visits(100000);
    s.parallel_for(visits.size(), [&](size_t i) { visits[i] += i; });
    for (size_t i = 0; i < visits.size(); i++)
        EXPECT(visits[i] == i);
    try {
        s.parallel_for(visits.size(), [&](size_t i) { visits.at(i + (i == 99999))++; });
        EXPECT(false);
    } catch (const std::out_of_range &) {
        s.wait_all();
    }
}

// Each cell becomes the sum of the three before it, so the boxes must run as a wavefront.
void boxes_are_updated_in_place_in_order(const ceria::scheduler &s) {
    const auto cells = s.alloc<long>(7UL * 7 * 7);
    const auto cube = cells.volume(7, 7);
    s.spawn([](auto corner) { corner(0, 0, 0) = 1; }, ceria::overwrite(cube.box(1, 1, 0, 1, 1, 1)));
    const auto sweep = [](auto around, auto box) {
        for (size_t z = 0; z < box.planes; z++)
            for (size_t y = 0; y < box.rows; y++)
                for (size_t x = 0; x < box.columns; x++)
                    box(x, y, z) =
                        around(x, y + 1, z + 1) + around(x + 1, y, z + 1) + around(x + 1, y + 1, z);
    };
    for (size_t i = 0; i < 8; i++) {
        const size_t x = i % 2 * 3, y = i / 2 % 2 * 3, z = i / 4 * 3;
        s.spawn(sweep, in(cube.box(x, y, z, 4, 4, 4)),
                within_input(out(cube.box(x + 1, y + 1, z + 1, 3, 3, 3))));
    }
    EXPECT(s.acquire(cells)[7 * 7 * 7 - 1] == 756756); // 15! / (5! 5! 5!) paths
}

template <class T> struct common_divisor {
    static T identity() {
        return 0;
    }
    static T combine(T a, T b) {
        return std::gcd(a, b);
    }
};

void lambdas_accumulate(const ceria::scheduler &s) {
    const auto table = s.alloc<int>(3), divisor = s.alloc<int>(1);
    const auto least = s.alloc<double>(1);
    const auto most = s.alloc<short>(1);
    const auto survey = [](size_t i, auto counts, auto low, auto high, auto common) {
        counts[i % 3]++;
        low[0] = std::min(low[0], 5.0 + static_cast<double>(i));
        high[0] = std::max(high[0], static_cast<short>(-7 - static_cast<int>(i)));
        common[0] = std::gcd(common[0], 12 + 18 * static_cast<int>(i));
    };
    for (int round = 0; round < 2; round++)
        s.spawn_for(
            3001, survey, ceria::accumulate(table), overwrite(ceria::accumulate<ceria::op::min>(least)),
            overwrite(ceria::accumulate<ceria::op::max>(most)), ceria::accumulate<common_divisor>(divisor));
    EXPECT(s.acquire(table)[0] == 2002 && s.acquire(table)[2] == 2000);
    EXPECT(s.acquire(least)[0] == 5 && s.acquire(most)[0] == -7 && s.acquire(divisor)[0] == 6);
}

CERIA_KERNEL(add_lists, (IN_LIST(int, parts), OUT(int, visits, ANY_ORDER), ACCUMULATE(long, total, add)), {
    visits[x]++;
    *total += parts[parts_count - 1 - x].data[0];
});

void lists_and_updates_in_any_order_work(const ceria::scheduler &s) {
    const auto values = s.alloc<int>(60), visits = s.alloc<int>(30);
    const auto total = s.alloc<long>(1);
    std::vector<ceria::view<int>> pairs;
    for (size_t i = 30; i-- > 0;)
        pairs.push_back(values.slice(2 * i, 2));
    for (int step = 1; step <= 4; step++)
        s.spawn_for(
            pairs.size(), [step](size_t i, auto list) { list[i][0] += step * static_cast<int>(i); },
            any_order(out(pairs)));
    s.spawn([](auto, auto sum,
               auto list) { sum[0] = list[list.size() - 1][0] + static_cast<long>(list[0].size()); },
            in(visits), out(total), in(pairs));
    EXPECT(s.acquire(total)[0] == 290 + 2 && s.acquire(values)[0] == 290);
    ceria_job job{};
    job.task = &add_lists;
    job.in[0] = in(pairs).raw;
    job.out[0] = visits.get();
    job.out[1] = total.get();
    job.range[0] = 2;
    ceria_spawn(s.get(), &job);
    EXPECT(s.acquire(total)[0] == 292 + 290 + 280 && s.acquire(visits)[1] == 1);
}

} // namespace

int main() try {
    for (const unsigned workers : {1U, 3U}) {
        ceria_options options{};
        options.workers = workers;
        const ceria::scheduler s(options);
        lambdas_are_ordered_by_their_views(s);
        captures_are_destroyed_whatever_becomes_of_the_job(s);
        an_exception_in_a_macro_fails_its_job(s);
        children_and_graphs_work(s);
        boxes_are_updated_in_place_in_order(s);
        lambdas_accumulate(s);
        lists_and_updates_in_any_order_work(s);
        a_wrapped_buffer_outlasts_its_jobs_and_keeps_their_errors(s);
        a_parallel_loop_visits_each_index_and_rethrows(s);
        s.wait_all();
    }
    return 0;
} catch (const std::exception &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
