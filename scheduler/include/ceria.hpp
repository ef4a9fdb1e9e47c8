/* Ceria for C++17: objects that free themselves, typed views, lambdas as tasks, and a parallel loop.
 *
 * The rules are those of <ceria.h>, and `get()` gives the C object for any call that is not wrapped here. A
 * spawn never reports a refusal itself: the next wait throws it. docs/cpp.md has an example. */
#ifndef CERIA_HPP
#define CERIA_HPP

#include <ceria.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

/* NOLINTBEGIN(misc-non-private-member-variables-in-classes) */
namespace ceria {

/* Thrown by a wait that finds a failure, and when a scheduler or a graph cannot be made. */
class error : public std::runtime_error {
  public:
    explicit error(const ceria_error &cause) : std::runtime_error(cause.message), status_(cause.status) {
    }
    ceria_status status() const noexcept {
        return status_;
    }

  private:
    ceria_status status_;
};

namespace detail {

/* A size that overflows becomes one that every call refuses. */
template <class T> std::size_t bytes(std::size_t count) {
    return count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
}

inline void check(bool has_succeeded, const ceria_error &cause) {
    if (!has_succeeded)
        throw error(cause);
}

} // namespace detail

/* A 3-D array or a box within one, counted in elements. It owns nothing. Make one with view::volume. */
template <class T> class volume {
  public:
    volume() = default;
    explicit volume(ceria_view raw) : raw_(raw) {
    }

    ceria_view get() const {
        return raw_;
    }
    volume box(std::size_t column, std::size_t row, std::size_t plane, std::size_t columns, std::size_t rows,
               std::size_t planes) const {
        return volume(
            ceria_box(raw_, detail::bytes<T>(column), row, plane, detail::bytes<T>(columns), rows, planes));
    }

  private:
    ceria_view raw_{};
};

/* Part of a buffer, counted in elements. It owns nothing. */
template <class T> class view {
    static_assert(std::is_trivially_copyable_v<T>, "a buffer's elements must be trivially copyable");

  public:
    view() = default;
    explicit view(ceria_view raw) : raw_(raw) {
    }
    template <class U, class = std::enable_if_t<std::is_same_v<const U, T>>>
    view(const view<U> &writable) : raw_(writable.get()) {
    }

    ceria_view get() const {
        return raw_;
    }
    std::size_t rows() const {
        return raw_.rows;
    }
    std::size_t columns() const {
        return raw_.row_bytes / sizeof(T);
    }
    std::size_t size() const {
        return rows() * columns();
    }

    view slice(std::size_t first, std::size_t count) const {
        return view(ceria_slice(raw_, detail::bytes<T>(first), detail::bytes<T>(count)));
    }
    view matrix(std::size_t column_count) const {
        return view(ceria_matrix(raw_, detail::bytes<T>(column_count)));
    }
    view tile(std::size_t column, std::size_t row, std::size_t column_count, std::size_t row_count) const {
        return view(
            ceria_tile(raw_, detail::bytes<T>(column), row, detail::bytes<T>(column_count), row_count));
    }
    ceria::volume<T> volume(std::size_t column_count, std::size_t row_count) const {
        return ceria::volume<T>(ceria_volume(raw_, detail::bytes<T>(column_count), row_count));
    }

  protected:
    ceria_view raw_{};
};

/* A view that frees its buffer. It must be destroyed before its scheduler. If it wraps your memory, its
 * destructor first waits for the buffer's jobs, so the memory can be freed next, even while an exception is
 * on its way. */
template <class T> class buffer : public view<T> {
  public:
    buffer() = default;
    buffer(ceria_view raw, bool is_wrapped) : view<T>(raw), is_wrapped_(is_wrapped) {
    }
    buffer(buffer &&other) noexcept : buffer(std::exchange(other.raw_, ceria_view{}), other.is_wrapped_) {
    }
    buffer &operator=(buffer other) noexcept {
        std::swap(this->raw_, other.raw_);
        std::swap(is_wrapped_, other.is_wrapped_);
        return *this;
    }
    ~buffer() {
        ceria_scheduler *const owner = ceria_scheduler_of(this->raw_);
        ceria_error failure;
        if (owner && is_wrapped_ && !ceria_acquire(owner, this->raw_, &failure))
            ceria_refuse(owner, &failure); /* the next wait throws it */
        ceria_free(owner, this->raw_);
    }

  private:
    bool is_wrapped_ = false;
};

/* The elements of a view, as a body or `acquire` gives them. Indices and iterators are for views without gaps
 * between their rows; in a tile, use `row(y)[x]`. */
template <class T> struct span {
    T *data;
    std::size_t rows, columns, pitch; /* pitch: elements from one row to the next */
    const ceria_call *call;           /* these two are for `own_view` */
    std::size_t index;

    std::size_t size() const {
        return rows * columns;
    }
    T *row(std::size_t y) const {
        return data + y * pitch;
    }
    T &operator[](std::size_t i) const {
        return data[i];
    }
    T *begin() const {
        return data;
    }
    T *end() const {
        return data + size();
    }

    /* In a body: the same elements as a view, to slice for its children. */
    view<T> own_view() const {
        return view<T>(std::is_const_v<T> ? ceria_input_view(call, index) : ceria_output_view(call, index));
    }
};

namespace detail {

template <class T> span<T> span_of(const ceria_call *call, std::size_t index) {
    const ceria_span &raw = (std::is_const_v<T> ? call->in : call->out)[index];
    const std::size_t columns = raw.row_bytes / sizeof(T);
    return {static_cast<T *>(raw.data),
            raw.rows,
            columns,
            raw.rows > 1 ? raw.pitch / sizeof(T) : columns,
            call,
            index};
}

} // namespace detail

/* The views of a list, as a body gets them. */
template <class T> struct span_list {
    const ceria_call *call;
    std::size_t first; /* among the job's inputs or outputs */

    std::size_t size() const {
        return (std::is_const_v<T> ? call->in_count : call->out_count) - first;
    }
    span<T> operator[](std::size_t i) const {
        return detail::span_of<T>(call, first + i);
    }
};

/* The elements of a volume, as a body gets them. */
template <class T> struct volume_span {
    T *data;
    std::size_t columns, rows, planes, pitch, plane_pitch; /* in elements */
    const ceria_call *call;                                /* these two are for `own_view` */
    std::size_t index;

    T &operator()(std::size_t x, std::size_t y, std::size_t z) const {
        return data[z * plane_pitch + y * pitch + x];
    }
    volume<T> own_view() const {
        return volume<T>(std::is_const_v<T> ? ceria_input_view(call, index) : ceria_output_view(call, index));
    }
};

/* A view, with what a job does to it. Make one with `in`, `out`, `overwrite` or `accumulate`. */
template <class T, unsigned Flags, class Operation = void> struct argument {
    using element = T;
    using operation = Operation;
    static constexpr unsigned flags = Flags;
    ceria_view raw;
};

/* The body reads the view, and gets a span<const T>. */
template <class T> argument<const T, 0> in(const view<T> &elements) {
    return {elements.get()};
}

/* The body may read and write the view, and gets a span<T>. */
template <class T> argument<T, 0> out(const view<T> &elements) {
    static_assert(!std::is_const_v<T>, "a read-only view cannot be an output");
    return {elements.get()};
}

/* The body writes every element and reads none first, as with the flag OVERWRITES. */
template <class T> argument<T, CERIA_OVERWRITES> overwrite(const view<T> &elements) {
    return {out(elements).raw};
}

/* The same for volumes. The body gets a volume_span. */
template <class T> argument<const T, CERIA_VOLUME> in(const volume<T> &elements) {
    return {elements.get()};
}
template <class T> argument<T, CERIA_VOLUME> out(const volume<T> &elements) {
    return {out(view<T>(elements.get())).raw};
}
template <class T>
argument<T, unsigned{CERIA_VOLUME} | CERIA_OVERWRITES> overwrite(const volume<T> &elements) {
    return {out(elements).raw};
}

/* An output that may lie within one of the job's inputs, as with the flag WITHIN_INPUT. */
template <class T, unsigned Flags>
argument<T, Flags | CERIA_WITHIN_INPUT> within_input(const argument<T, Flags> &output) {
    static_assert(!std::is_const_v<T>, "only an output can lie within an input");
    return {output.raw};
}

/* An output whose jobs may run in any order, one at a time, as with the flag ANY_ORDER. */
template <class T, unsigned Flags>
argument<T, Flags | CERIA_ANY_ORDER> any_order(const argument<T, Flags> &output) {
    static_assert(!std::is_const_v<T>, "only an output can be updated in any order");
    return {output.raw};
}

/* Any number of views, as a job's last input or last output. The body gets a span_list. The vector need last
 * only until the spawn returns. */
template <class T> argument<const T, CERIA_LIST> in(const std::vector<view<T>> &views) {
    static_assert(std::is_standard_layout_v<view<T>> && sizeof(view<T>) == sizeof(ceria_view));
    return {ceria_list(reinterpret_cast<const ceria_view *>(views.data()), views.size())};
}
template <class T> argument<T, CERIA_LIST> out(const std::vector<view<T>> &views) {
    return {out(view<T>(in(views).raw)).raw};
}

/* Operations for `accumulate`. One of your own needs the same two functions. */
namespace op {

template <class T> struct add {
    static T identity() {
        return T(0);
    }
    static T combine(T a, T b) {
        return static_cast<T>(a + b);
    }
};

template <class T> struct min {
    static T identity() {
        using limits = std::numeric_limits<T>;
        return limits::has_infinity ? limits::infinity() : limits::max();
    }
    static T combine(T a, T b) {
        return b < a ? b : a;
    }
};

template <class T> struct max {
    static T identity() {
        using limits = std::numeric_limits<T>;
        return limits::has_infinity ? static_cast<T>(-limits::infinity()) : limits::lowest();
    }
    static T combine(T a, T b) {
        return a < b ? b : a;
    }
};

} // namespace op

/* The body gets a private copy that starts as the identity, as with ACCUMULATE. */
template <template <class> class Operation = op::add, class T>
argument<T, CERIA_ACCUMULATES, Operation<T>> accumulate(const view<T> &elements) {
    return {out(elements).raw};
}

/* Leaves the accumulator's old contents out of the result. */
template <class T, class Operation>
argument<T, CERIA_ACCUMULATES | CERIA_OVERWRITES, Operation>
overwrite(const argument<T, CERIA_ACCUMULATES, Operation> &accumulator) {
    return {accumulator.raw};
}

struct job_options {
    const char *name = nullptr; /* for errors and traces; the default is "lambda" */
    int priority = 0;
    std::vector<ceria_handle> wait_for{};
};

namespace detail {

template <class T, class Operation> void fill(void *elements, std::size_t count) noexcept {
    std::fill_n(static_cast<T *>(elements), count, Operation::identity());
}

template <class T, class Operation> void combine(void *into, const void *from, std::size_t count) noexcept {
    T *const totals = static_cast<T *>(into);
    for (std::size_t i = 0; i < count; i++)
        totals[i] = Operation::combine(totals[i], static_cast<const T *>(from)[i]);
}

/* Those of a task's accumulators, in their order. */
struct operation_table {
    ceria_operation rows[CERIA_MAX_OUTPUTS];
    std::size_t count;

    template <class T, class Operation> constexpr void append() {
        if constexpr (!std::is_void_v<Operation>)
            rows[count++] = {fill<T, Operation>, combine<T, Operation>, std::is_integral_v<T>, nullptr};
    }
};

template <class... Arguments> constexpr operation_table operations_of() {
    operation_table table{};
    (table.append<typename Arguments::element, typename Arguments::operation>(), ...);
    return table;
}

/* The task of one type of lambda. A lambda that can be copied as bytes is the job's parameters. Any other is
 * kept on the heap, and deleted by the job's callback. */
template <class Body, bool IsLoop, class... Arguments> struct task_of {
    static constexpr bool is_plain = std::is_trivially_copyable_v<Body> && alignof(Body) <= 16;
    template <class A> static constexpr bool is_input = std::is_const_v<typename A::element>;
    static constexpr std::size_t count = sizeof...(Arguments), inputs = (0 + ... + is_input<Arguments>);
    static_assert(inputs <= CERIA_MAX_INPUTS && count - inputs <= CERIA_MAX_OUTPUTS,
                  "too many views for one job");

    static constexpr ceria_arg args[count + 1] = {
        {is_input<Arguments> ? CERIA_INPUT : CERIA_OUTPUT, is_input<Arguments> ? "in" : "out", nullptr,
         sizeof(typename Arguments::element), 0, Arguments::flags, 0}...};

    template <class T, std::size_t Position> static auto span_at(const ceria_call *call) {
        std::size_t index = 0;
        for (std::size_t i = 0; i != Position; i++)
            index += args[i].role == args[Position].role;
        if constexpr ((args[Position].flags & CERIA_LIST) != 0) {
            return span_list<T>{call, index};
        } else if constexpr ((args[Position].flags & CERIA_VOLUME) != 0) {
            const span<T> rows = span_of<T>(call, index);
            const ceria_dimensions all =
                ceria_span_dimensions((std::is_const_v<T> ? call->in : call->out) + index);
            return volume_span<T>{rows.data,
                                  rows.columns,
                                  all.rows,
                                  all.planes,
                                  all.pitch / sizeof(T),
                                  all.plane_pitch / sizeof(T),
                                  call,
                                  index};
        } else {
            return span_of<T>(call, index);
        }
    }

    template <class... Spans>
    static void invoke(const Body &body, const ceria_call *call, const Spans &...spans) {
        if constexpr (IsLoop) {
            for (std::size_t i = call->begin[0], end = call->end[0]; i < end; i++)
                body(i, spans...);
        } else if constexpr (std::is_invocable_v<const Body &, const Spans &...>) {
            body(spans...);
        } else {
            body(*call, spans...);
        }
    }

    template <std::size_t... Positions>
    static void unpack(const ceria_call *call, std::index_sequence<Positions...>) {
        const void *const body = is_plain ? call->params : *static_cast<void *const *>(call->params);
        invoke(*static_cast<const Body *>(body), call,
               span_at<typename Arguments::element, Positions>(call)...);
    }

    static ceria_status run(const ceria_call *call) noexcept {
        try {
            unpack(call, std::index_sequence_for<Arguments...>());
            return CERIA_OK;
        } catch (const error &failure) {
            return ceria_set_error(call->error, failure.status(), "%s", failure.what());
        } catch (...) {
            return ceria_fail_with_exception_(call);
        }
    }

    static constexpr operation_table operations = operations_of<Arguments...>();
    static constexpr ceria_task unnamed = {
        "lambda", args,    count,   is_plain ? sizeof(Body) : sizeof(void *),
        run,      IsLoop,  nullptr, nullptr,
        nullptr,  nullptr, nullptr, operations.rows};

    /* Never freed, because a trace may use a task until its scheduler closes. */
    static const ceria_task *named(const char *name) {
        static std::mutex mutex;
        static auto *const tasks = new std::map<std::string, ceria_task, std::less<>>;
        const std::lock_guard<std::mutex> lock(mutex);
        auto place = tasks->find(name);
        if (place == tasks->end()) {
            place = tasks->emplace(name, unnamed).first;
            place->second.name = place->first.c_str();
        }
        return &place->second;
    }

    static ceria_handle spawn(ceria_scheduler *owner, const job_options &options, std::size_t range,
                              Body &body, const Arguments &...arguments) {
        ceria_job job{};
        job.task = options.name ? named(options.name) : &unnamed;
        [[maybe_unused]] ceria_view *next_in = job.in, *next_out = job.out;
        ((*(is_input<Arguments> ? next_in : next_out)++ = arguments.raw), ...);
        job.range[0] = range;
        job.priority = options.priority;
        job.wait_for = options.wait_for.data();
        job.wait_count = static_cast<unsigned>(options.wait_for.size());
        if constexpr (is_plain) {
            job.params = std::addressof(body);
            return ceria_spawn(owner, &job);
        } else {
            job.done_data = new Body(std::move(body));
            job.params = &job.done_data;
            job.done = [](ceria_handle, const ceria_error *, void *kept) {
                delete static_cast<Body *>(kept);
            };
            const ceria_handle handle = ceria_spawn(owner, &job);
            if (!handle.id)
                job.done(handle, nullptr, job.done_data);
            return handle;
        }
    }
};

struct graph_deleter {
    ceria_scheduler *owner;
    void operator()(ceria_graph *recorded) const {
        ceria_free_graph(owner, recorded);
    }
};

} // namespace detail

/* It must be destroyed before its scheduler. */
using graph = std::unique_ptr<ceria_graph, detail::graph_deleter>;

/* Its destructor runs the pending jobs, and reports no errors. A body may use it to spawn children. */
class scheduler {
  public:
    explicit scheduler(const ceria_options &options = {}) {
        ceria_error failure;
        raw_.reset(ceria_open(&options, &failure));
        detail::check(raw_ != nullptr, failure);
    }

    /* Takes over a scheduler that is already open. */
    explicit scheduler(ceria_scheduler *opened) : raw_(opened) {
    }

    scheduler(scheduler &&) = default;
    scheduler &operator=(scheduler &&) = default;

    /* Pending bodies may still call `get()` while it closes. */
    ~scheduler() {
        ceria_close(raw_.get());
        static_cast<void>(raw_.release());
    }

    ceria_scheduler *get() const {
        return raw_.get();
    }

    /* A buffer of `count` elements whose bytes are zero. */
    template <class T> buffer<T> alloc(std::size_t count) const {
        return {ceria_alloc(get(), detail::bytes<T>(count)), false};
    }

    /* A buffer of your own memory. It is read-only if the elements are const. */
    template <class T> buffer<T> wrap(T *elements, std::size_t count) const {
        if constexpr (std::is_const_v<T>)
            return {ceria_wrap_const(get(), elements, detail::bytes<T>(count)), true};
        else
            return {ceria_wrap(get(), elements, detail::bytes<T>(count)), true};
    }
    template <class Array> auto wrap(Array &elements) const {
        return wrap(std::data(elements), std::size(elements));
    }

    /* Waits for the jobs on the view's buffer. The span is valid until the next spawn on that buffer. */
    template <class T> span<T> acquire(const view<T> &elements) const {
        ceria_error failure;
        void *const data = ceria_acquire(get(), elements.get(), &failure);
        detail::check(data != nullptr, failure);
        const std::size_t pitch = elements.rows() > 1 ? elements.get().pitch / sizeof(T) : elements.columns();
        return {static_cast<T *>(data), elements.rows(), elements.columns(), pitch, nullptr, 0};
    }

    /* Spawns a job that calls `body` once, with a span for each argument. The body may take a `const
     * ceria_call &` before those. An exception that leaves it fails the job. */
    template <class Body, class... T, unsigned... Flags, class... Operations>
    ceria_handle spawn(const job_options &options, Body body,
                       argument<T, Flags, Operations>... arguments) const {
        return detail::task_of<Body, false, argument<T, Flags, Operations>...>::spawn(get(), options, 0, body,
                                                                                      arguments...);
    }
    template <class Body, class... T, unsigned... Flags, class... Operations>
    ceria_handle spawn(Body body, argument<T, Flags, Operations>... arguments) const {
        return spawn(job_options{}, std::move(body), arguments...);
    }

    /* Spawns a job that calls `body(i, spans...)` for each i below `count`, on all workers. */
    template <class Body, class... T, unsigned... Flags, class... Operations>
    ceria_handle spawn_for(const job_options &options, std::size_t count, Body body,
                           argument<T, Flags, Operations>... arguments) const {
        return detail::task_of<Body, true, argument<T, Flags, Operations>...>::spawn(get(), options, count,
                                                                                     body, arguments...);
    }
    template <class Body, class... T, unsigned... Flags, class... Operations>
    ceria_handle spawn_for(std::size_t count, Body body, argument<T, Flags, Operations>... arguments) const {
        return spawn_for(job_options{}, count, std::move(body), arguments...);
    }

    void wait(ceria_handle job) const {
        ceria_error failure;
        detail::check(ceria_wait(get(), job, &failure) == CERIA_OK, failure);
    }
    void wait_all() const {
        ceria_error failure;
        detail::check(ceria_wait_all(get(), &failure) == CERIA_OK, failure);
    }
    bool cancel(ceria_handle job) const {
        return ceria_cancel(get(), job);
    }

    /* Calls `body(i)` for each i below `count`, on all workers, and returns when all calls have. If one
     * throws, the parts that have not started are left out, and the first exception is thrown again here. */
    template <class Body> void parallel_for(std::size_t count, const Body &body) const {
        struct loop {
            const Body &call;
            std::atomic<bool> has_thrown;
            std::exception_ptr thrown;
        } state{body, {false}, nullptr};
        const auto run_part = [](std::size_t begin, std::size_t end, void *data) noexcept {
            loop &self = *static_cast<loop *>(data);
            if (self.has_thrown.load(std::memory_order_relaxed))
                return;
            try {
                for (std::size_t i = begin; i < end; i++)
                    self.call(i);
            } catch (...) {
                if (!self.has_thrown.exchange(true))
                    self.thrown = std::current_exception();
            }
        };
        ceria_error failure;
        const ceria_status status = ceria_for(get(), count, run_part, &state, &failure);
        if (state.thrown)
            std::rethrow_exception(state.thrown);
        detail::check(status == CERIA_OK, failure);
    }

    /* Returns a graph of the jobs that `spawn_jobs()` spawns. Their lambdas must be trivially copyable. */
    template <class Function> graph record(Function &&spawn_jobs) const {
        ceria_error failure;
        detail::check(ceria_record(get(), &failure) == CERIA_OK, failure);
        try {
            spawn_jobs();
        } catch (...) {
            ceria_free_graph(get(), ceria_end_recording(get(), nullptr));
            throw;
        }
        graph recorded(ceria_end_recording(get(), &failure), {get()});
        detail::check(recorded != nullptr, failure);
        return recorded;
    }
    ceria_handle replay(const graph &recorded, const ceria_replay_options &options = {}) const {
        return ceria_replay(get(), recorded.get(), &options);
    }

  private:
    struct closer {
        void operator()(ceria_scheduler *opened) const {
            ceria_close(opened);
        }
    };
    std::unique_ptr<ceria_scheduler, closer> raw_;
};

} // namespace ceria
/* NOLINTEND(misc-non-private-member-variables-in-classes) */

#endif
