/* A kernel has a loop for each instruction set. */
#include "scheduler/helpers.h"
#include "support/random.h"

enum { WIDTH = 77, HEIGHT = 5, CELLS = WIDTH * HEIGHT };

/* Compilers like to fuse the multiplications of both helpers with their additions. */
CERIA_HELPERS(
    algebra, typedef struct pair { float re, im; } pair; static inline pair product(pair a, pair b) {
        return (pair){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    } static inline float horner(float v) { return (0.3F * v + 0.7F) * v + 0.1F; });

CERIA_KERNEL(compute, (USES(algebra), IN(pair, a), OUT(pair, products), OUT(float, values)), {
    const size_t i = y * width + x;
    products[i] = product(a[i], a[i + 1]);
    values[i] = horner(a[i].re);
});

START_TEST(a_kernel_gives_the_same_bits_on_every_instruction_set) {
    static const char *const sets[] = {"baseline", "avx2", "avx512"};
    static pair in[CELLS + 1], products[COUNT(sets)][CELLS];
    static float values[COUNT(sets)][CELLS];
    uint64_t state = 1;
    for (size_t i = 0; i <= CELLS; i++)
        in[i] = (pair){(float)random_fraction(&state), (float)random_fraction(&state)};
    for (size_t set = 0; set < COUNT(sets); set++) {
        ck_assert_int_eq(ceria_limit_isa(sets[set], NULL), CERIA_OK);
#if defined __x86_64__ && defined __OPTIMIZE__ && !defined __AVX__
        ck_assert(CERIA_LOOP_OF_(compute) == (ceria_get_machine()->isa ? compute_avx2_loop_ : compute_loop_));
#endif
        ceria_scheduler *const s = open_workers(2);
        ceria_spawn(s, &(ceria_job){&compute, .in = {ceria_wrap_const(s, in, sizeof in)},
                                    .out = {ceria_wrap(s, products[set], sizeof products[0]),
                                            ceria_wrap(s, values[set], sizeof values[0])},
                                    .range = {WIDTH, HEIGHT}});
        finish(s);
        ceria_close(s);
        ck_assert_mem_eq(products[set], products[0], sizeof products[0]);
        ck_assert_mem_eq(values[set], values[0], sizeof values[0]);
    }
    for (size_t i = 0; i < CELLS; i++)
        ck_assert_double_eq_tol(values[0][i], (0.3 * in[i].re + 0.7) * in[i].re + 0.1, 1e-6);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_kernel_gives_the_same_bits_on_every_instruction_set);
}
