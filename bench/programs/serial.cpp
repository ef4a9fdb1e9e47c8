#include "peer.h"

struct serial {
    static void enter(auto f) {
        f();
    }
    static void enter_loops(auto f) {
        f();
    }
    static void even_loop(size_t count, auto f) {
        for (size_t i = 0; i < count; i++)
            f(i);
    }
    static void uneven_loop(size_t count, auto f) {
        even_loop(count, f);
    }

    struct group {
        void run(auto f) {
            f();
        }
        void wait() {
        }
    };

    struct flow {
        explicit flow(size_t) {
        }
        void run(block_list, block_list, auto f) {
            f();
        }
        void run_in_any_order(size_t, size_t, auto f) {
            f();
        }
        void wait() {
        }
    };
};

void run_serially(program which) {
    programs<serial>::run(which);
}
