#include "peer.h"

#include <omp.h>

struct openmp {
    template <class F> static void enter(F f) {
#pragma omp parallel
#pragma omp single
        f();
    }

    // One parallel region holds all the loops of a program.
    template <class F> static void enter_loops(F f) {
#pragma omp parallel
        f();
    }

    template <class F> static void even_loop(size_t count, F f) {
#pragma omp for schedule(static)
        for (size_t i = 0; i < count; i++)
            f(i);
    }

    template <class F> static void uneven_loop(size_t count, F f) {
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < count; i++)
            f(i);
    }

    struct group {
        template <class F> void run(F f) {
#pragma omp task firstprivate(f)
            f();
        }

        void wait() {
#pragma omp taskwait
        }
    };

    // The bytes of `tokens` stand for the blocks.
    class flow : public group {
        std::vector<char> tokens;

      public:
        explicit flow(size_t blocks) : tokens(blocks) {
        }

        template <class F> void run(block_list reads, block_list writes, F f) {
            [[maybe_unused]] char *const token = tokens.data();
            [[maybe_unused]] const size_t *const read = reads.data(), *const written = writes.data();
            const int read_count = static_cast<int>(reads.size()),
                      write_count = static_cast<int>(writes.size());
            // clang-format off
#pragma omp task firstprivate(f) depend(iterator(i = 0 : read_count), in : token[read[i]]) \
    depend(iterator(i = 0 : write_count), inout : token[written[i]])
            // clang-format on
            f();
        }

        template <class F> void run_in_any_order(size_t a, size_t b, F f) {
            [[maybe_unused]] char *const token = tokens.data();
#pragma omp task firstprivate(f) depend(mutexinoutset : token[a], token[b])
            f();
        }
    };
};

void start_runtime(unsigned threads) {
    omp_set_num_threads(static_cast<int>(threads));
}

void run_program(program which) {
    programs<openmp>::run(which);
}
