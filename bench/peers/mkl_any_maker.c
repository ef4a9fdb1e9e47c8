/* MKL uses its AVX kernels only where this test finds an Intel processor. On others they are faster at some
 * sizes and slower at some, so the benchmark runs MKL both with and without this replacement. With it MKL
 * 2025.3 gets 64x64 in place wrong on Zen 1, so no time counts until its result has been checked. */
typedef int maker_test(void);

static int always(void) {
    return 1;
}

maker_test *mkl_serv_get_cpu_true(void);

maker_test *mkl_serv_get_cpu_true(void) {
    return always;
}
