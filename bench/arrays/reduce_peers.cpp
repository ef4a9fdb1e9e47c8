// Both runtimes get one static share for each thread, and the same vector loops, built with -ffast-math.
#include "reduce_peers.h"

#include <algorithm>
#include <cstdint>
#include <omp.h>
#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

namespace {

struct partial {
    double sum = 0, squares = 0;
    float least = 3e38F;
    size_t index = 0;
};

partial joined(const partial &a, const partial &b) {
    const partial &lower = b.least < a.least || (b.least == a.least && b.index < a.index) ? b : a;
    return {a.sum + b.sum, a.squares + b.squares, lower.least, lower.index};
}

#pragma omp declare reduction(join:partial                                                                   \
                              : omp_out = joined(omp_out, omp_in)) initializer(omp_priv = partial())

template <class total, class function> total sum_of(size_t begin, size_t end, function value) {
    total sum = 0;
    for (size_t i = begin; i < end; i++)
        sum += value(i);
    return sum;
}

float least_of(const float *a, size_t begin, size_t end) {
    float least = partial().least;
    for (size_t i = begin; i < end; i++)
        least = std::min(least, a[i]);
    return least;
}

// A loop that tracks the index would not be a vector loop.
partial place_of_least(const float *a, size_t begin, size_t end) {
    partial best;
    for (size_t i = begin; i < end; i += 1024) {
        const float least = least_of(a, i, std::min(i + 1024, end));
        if (least < best.least)
            best = {0, 0, least, i};
    }
    best.index = std::find(a + best.index, a + end, best.least) - a;
    return best;
}

partial fold(peer_work work, const void *first, const void *second, size_t begin, size_t end) {
    const auto *const a = static_cast<const float *>(first), *const b = static_cast<const float *>(second);
    partial all;
    switch (work) {
    case SUM:
        return {sum_of<float>(begin, end, [=](size_t i) { return a[i]; })};
    case SQUARES:
        return {sum_of<float>(begin, end, [=](size_t i) { return a[i] * a[i]; })};
    case DOT:
        return {sum_of<float>(begin, end, [=](size_t i) { return a[i] * b[i]; })};
    case MINIMUM:
        return {0, 0, least_of(a, begin, end)};
    case MINIMUM_INDEX:
        return place_of_least(a, begin, end);
    case SUM_DOUBLES:
        return {sum_of<double>(begin, end, [=](size_t i) { return static_cast<const double *>(first)[i]; })};
    case SUM_INTS:
        return {double(
            sum_of<int64_t>(begin, end, [=](size_t i) { return static_cast<const int32_t *>(first)[i]; }))};
    case VARIANCE:
        for (size_t i = begin; i < end; i++) {
            all.sum += a[i];
            all.squares += double(a[i]) * a[i];
        }
    }
    return all;
}

double answer(peer_work work, const partial &all, size_t count) {
    const double mean = work == VARIANCE ? all.sum / double(count) : 0;
    return work == MINIMUM         ? all.least
           : work == MINIMUM_INDEX ? double(all.index)
           : work == VARIANCE      ? all.squares / double(count) - mean * mean
                                   : all.sum;
}

} // namespace

double reduce_in_openmp(peer_work work, const void *a, const void *b, size_t count, int threads) {
    partial all;
#pragma omp parallel num_threads(threads) reduction(join : all)
    {
        const size_t part = omp_get_thread_num();
        all = fold(work, a, b, count * part / threads, count * (part + 1) / threads);
    }
    return answer(work, all, count);
}

double reduce_in_tbb(peer_work work, const void *a, const void *b, size_t count, int threads) {
    const auto body = [=](const tbb::blocked_range<size_t> &range, const partial &before) {
        return joined(before, fold(work, a, b, range.begin(), range.end()));
    };
    const tbb::blocked_range<size_t> range(0, count, (count + threads - 1) / threads);
    return answer(work, tbb::parallel_reduce(range, partial(), body, joined, tbb::static_partitioner()),
                  count);
}

double read_in_openmp(const void *bytes, size_t count, int threads, int streams) {
    const size_t each = count / 64 / threads / streams;
    uint64_t all = 0;
#pragma omp parallel num_threads(threads) reduction(| : all)
    {
        // One word of each line brings it all in.
        const auto *const words =
            static_cast<const uint64_t *>(bytes) + 8 * each * streams * omp_get_thread_num();
        for (size_t i = 0; i < each; i++)
            for (int stream = 0; stream < streams; stream++)
                all |= words[8 * (stream * each + i)];
    }
    return double(all);
}
