/* The description of the machine. Each test is a process of its own, which has not read it yet. */
#include "support/suite.h"

#include <ceria/fft.h>
#include <ceria/machine.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

START_TEST(the_near_caches_are_those_that_the_c_library_reports) {
    unsetenv("CERIA_CPU_CACHES");
    const ceria_machine *const machine = ceria_get_machine();
    ck_assert_uint_le(machine->l1_bytes, machine->l2_bytes);
    /* Under an emulator the C library describes its processor, and the kernel the real one. */
    if (!getenv("EMULATOR") && sysconf(_SC_LEVEL1_DCACHE_SIZE) > 0 &&
        access("/sys/devices/system/cpu/cpu0/cache/index0/size", R_OK) == 0)
        ck_assert_int_eq((long)machine->l1_bytes, sysconf(_SC_LEVEL1_DCACHE_SIZE));
}

START_TEST(the_variables_are_read_once) {
    setenv("CERIA_ISA", "baseline", 1);
    setenv("CERIA_CPU_CACHES", "48,2048,30000", 1);
    ceria_close(ceria_open(NULL, NULL));
    setenv("CERIA_ISA", "avx2", 1);
    setenv("CERIA_CPU_CACHES", "32,512,8192", 1);
    const ceria_machine *const machine = ceria_get_machine();
    ck_assert_int_eq(machine->isa, CERIA_ISA_BASELINE);
    ck_assert_uint_eq(machine->l1_bytes, 48 << 10);
    ck_assert_uint_eq(machine->l2_bytes, 2048 << 10);
    ck_assert_uint_eq(machine->l3_bytes, 30000 << 10);
    ck_assert_int_eq(ceria_limit_isa("mmx", NULL), CERIA_INVALID);
}

static const char *const wrong_values[][2] = {{"CERIA_ISA", "mmx"},
                                              {"CERIA_CPU_CACHES", "32,512"},
                                              {"CERIA_CPU_CACHES", "32,512,8M"},
                                              {"CERIA_CPU_CACHES", "0,512,8192"},
                                              {"CERIA_CPU_CACHES", "32,-1,8192"}};

START_TEST(a_wrong_variable_is_named_when_a_scheduler_opens) {
    ceria_error error;
    setenv(wrong_values[_i][0], wrong_values[_i][1], 1);
    ck_assert_ptr_null(ceria_open(NULL, &error));
    ck_assert_int_eq(error.status, CERIA_INVALID);
    ck_assert_ptr_nonnull(strstr(error.message, wrong_values[_i][0]));
}

static const char *const caches[] = {"8,8,8", "48,2048,4000000", "128,16384,8192"};

START_TEST(any_caches_give_a_right_transform_with_the_same_bits_on_any_workers) {
    enum { POINTS = 1 << 18 };
    static const size_t shapes[][CERIA_MAX_RANK] = {{POINTS}, {256, 1024}, {64, 64, 64}};
    static float in[POINTS][2], out[2][POINTS][2];
    setenv("CERIA_CPU_CACHES", caches[_i], 1);
    in[1][0] = 1; /* so that bin k of a row of n points is exp(-2 pi i k / n) */
    for (size_t rank = 1; rank <= CERIA_MAX_RANK; rank++) {
        ceria_fft_options options = {.kind = CERIA_FORWARD};
        memcpy(options.shape, shapes[rank - 1], sizeof options.shape);
        for (unsigned turn = 0; turn < 2; turn++) {
            ceria_scheduler *const scheduler = ceria_open(&(ceria_options){.workers = 1 + 2 * turn}, NULL);
            ck_assert_int_eq(ceria_transform(scheduler, &options, in, out[turn], NULL), CERIA_OK);
            ceria_close(scheduler);
        }
        ck_assert(memcmp((const char *)out[0], (const char *)out[1], sizeof out[0]) == 0);
        double worst = 0;
        for (size_t k = 0; k < POINTS; k++) {
            const double angle = -2 * M_PI * (double)k / (double)options.shape[rank - 1];
            worst = fmax(worst, hypot(out[0][k][0] - cos(angle), out[0][k][1] - sin(angle)));
        }
        ck_assert_double_lt(worst, 1e-6);
    }
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_near_caches_are_those_that_the_c_library_reports);
    tcase_add_test(tests, the_variables_are_read_once);
    add_table_test(tests, a_wrong_variable_is_named_when_a_scheduler_opens, wrong_values);
    add_table_test(tests, any_caches_give_a_right_transform_with_the_same_bits_on_any_workers, caches);
}
