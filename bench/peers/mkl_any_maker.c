/* MKL uses its AVX kernels only where this test finds an Intel processor. On others they are faster at some
 * sizes and slower at some, so the benchmark runs MKL both with and without this replacement. */
typedef int maker_test(void);

static int always(void) {
    return 1;
}

maker_test *mkl_serv_get_cpu_true(void);

maker_test *mkl_serv_get_cpu_true(void) {
    return always;
}
