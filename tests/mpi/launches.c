/* Starts the scenarios and the real programs under mpirun. Each start takes half a second, so there are few.
 */
#include "tools/files/picture_checks.h"

#include <math.h>

#define MPIRUN "$SOURCE/scripts/mpirun.sh "
#define RANK "${OMPI_COMM_WORLD_RANK-$PMI_RANK}" /* from Open MPI or MPICH */
#define SCENARIOS BUILD_DIR "/tests/mpi/scenarios"

/* Open MPI may have things to say about the machine, so standard error need not be empty. */
#define assert_ranks(...) assert_exit(shell(MPIRUN __VA_ARGS__), 0, "")

static const char *const scenario_runs[] = {"shm 4 " SCENARIOS, "tcp 4 " SCENARIOS,
                                            "shm 2 " SCENARIOS " large", "shm 2 " SCENARIOS " funneled"};

START_TEST(the_scenarios_pass) {
    ck_assert_ptr_nonnull(strstr(assert_ranks("%s", scenario_runs[_i]).out, " scenarios"));
}
END_TEST

static const char *const losses[] = {"cut-off", "starved"};

START_TEST(a_rank_that_loses_mpi_ends_the_run) {
    assert_exit(shell(MPIRUN "shm 2 " SCENARIOS " %s", losses[_i]), 3,
                "rank 1 can no longer reach the other ranks");
}
END_TEST

/* ---- ceria-fft-mpi ---- */

static void assert_close(const char *expected_path, const char *actual_path) {
    const picture expected = load(expected_path), actual = load(actual_path);
    assert_form(&actual, expected.shape.width, expected.shape.height, expected.shape.channels,
                expected.maxval);
    ck_assert(actual.shape.sample == expected.shape.sample && actual.axes == expected.axes);
    const double limit = expected.shape.sample == CERIA_F32 ? 1e-3 : 1;
    for (size_t i = 0; i < sample_count(&expected); i++)
        if (fabs(sample_at(&actual, i) - sample_at(&expected, i)) > limit)
            ck_abort_msg("%s: sample %zu is %g, not %g", actual_path, i, sample_at(&actual, i),
                         sample_at(&expected, i));
    free(expected.samples);
    free(actual.samples);
}

static const struct {
    const char *ranks, *options, *input, *output;
    size_t width, height, channels;
    unsigned maxval;
} filterings[] = {
    {"shm 1", "", "in.pgm", "pgm", 101, 67, 1, 255},
    {"shm 2", "--shape butterworth --repeat 1", "in.pgm", "pgm", 1500, 1401, 1, 255}, /* in several rounds */
    {"shm 3", "--low-pass 0.2 --stretch --spectrum $NAME-spectrum.pgm", "in.ppm", "ppm", 64, 50, 3, 1023},
    {"shm 4", "--band-pass 0.1,0.4", "in.pgm", "pgm", 50, 3, 1, 255},
    {"tcp 1", "--gray", "in.ppm", "ppm", 31, 20, 3, 255},
    {"tcp 2", "--classic --stretch", "in.npy", "ppm", 32, 32, 3, 0},
    {"tcp 3", "--kernel kernel.pgm", "in.npy", "npy", 45, 7, 1, 0},
    {"tcp 4", "--shape gaussian", "in.pgm", "npy", 127, 131, 1, 255},
    {"tcp 4", "", "- <in.pgm", "pbm", 16, 2, 1, 255},
    {"shm 3", "--kernel kernel.pgm --edges zero", "in.pgm", "pgm", 45, 20, 1, 255},
    {"shm 2", "--kernel kernel.pgm --edges wrap", "in.ppm", "ppm", 45, 20, 3, 255},
    {"shm 3", "--notch 0.2,0.1 --notch 0,0.3", "in.ppm", "ppm", 45, 31, 3, 255},
    {"shm 3", "--flatten 5 --stretch", "in.npy", "pgm", 45, 31, 1, 0},
#ifdef HAVE_LIBTIFF
    {"shm 3", "--sharpen 2", "in.tif", "tif", 30, 41, 5, 65535},
#endif
};

START_TEST(the_filter_is_within_one_level_of_ceria_fft) {
    const picture input = make_noise(filterings[_i].width, filterings[_i].height, filterings[_i].channels,
                                     filterings[_i].maxval);
    const picture kernel = make_noise(3, 8, 1, 255); /* which reaches past the next rank */
    save(strstr(filterings[_i].input, "in."), &input);
    save("kernel.pgm", &kernel);
    assert_shell("NAME=one; ceria-fft %s %s one.%s", filterings[_i].options, filterings[_i].input,
                 filterings[_i].output);
    assert_exit(shell("NAME=many; " MPIRUN "%s ceria-fft-mpi %s %s many.%s", filterings[_i].ranks,
                      filterings[_i].options, filterings[_i].input, filterings[_i].output),
                0, "");
    char one[16], many[16];
    snprintf(one, sizeof one, "one.%s", filterings[_i].output);
    snprintf(many, sizeof many, "many.%s", filterings[_i].output);
    assert_close(one, many);
    if (strstr(filterings[_i].options, "--spectrum"))
        assert_close("one-spectrum.pgm", "many-spectrum.pgm");
    assert_shell("! ls -A | grep '^\\.'");
    free(input.samples);
    free(kernel.samples);
}
END_TEST

/* Each rank has its own copy of the input, in which the other's rows are above the maxval. Rank 0 may not
 * write past its own. */
START_TEST(a_rank_reads_and_writes_only_its_own_rows) {
    enum { SIDE = 256, HALF = SIDE * SIDE / 2 };
    const picture input = make_noise(SIDE, SIDE, 1, 99);
    save("whole.pgm", &input);
    free(input.samples);
    assert_shell("ceria-fft whole.pgm one.pgm; mkdir 0 1; bad() { head -c %d /dev/zero | tr '\\0' x; };"
                 "{ head -c -%d whole.pgm; bad; } >0/in.pgm;"
                 "{ head -c -%d whole.pgm; bad; tail -c %d whole.pgm; } >1/in.pgm",
                 HALF, HALF, 2 * HALF, HALF);
    const shell_result result =
        assert_exit(shell(MPIRUN "tcp 2 sh -c 'cd " RANK "; [ " RANK " = 1 ] || ulimit -f %d;"
                                 "exec ceria-fft-mpi --cpu 2 --time --dot jobs.dot in.pgm ../many.pgm'",
                          HALF / 512 + 1),
                    0, "compute_ms=");
    ck_assert_ptr_null(strstr(strstr(result.err, "compute_ms=") + 1, "compute_ms="));
    assert_close("one.pgm", "many.pgm");
    assert_shell("grep -q FILTER_COLUMNS 0/jobs.dot && grep -q FILTER_COLUMNS 1/jobs.rank1.dot");
}
END_TEST

/* The pages differ in size and type. Through a pipe they pass through rank 0. */
START_TEST(every_page_is_filtered) {
    const picture gray = make_noise(20, 9, 1, 255), color = make_noise(7, 30, 3, 1023);
    save("a.pnm", &gray);
    save("b.pnm", &color);
    free(gray.samples);
    free(color.samples);
    assert_shell(
        "cat a.pnm b.pnm a.pnm >in.pnm; for f in a b; do ceria-fft --blur 1 $f.pnm one-$f.pnm; done");
    assert_ranks("shm 3 ceria-fft-mpi --blur 1 %s many.pnm", _i ? "- <in.pnm" : "in.pnm");
    assert_shell("a=$(wc -c <one-a.pnm); b=$(wc -c <one-b.pnm); test $(wc -c <many.pnm) = $((2 * a + b)) && "
                 "head -c $a many.pnm >1.pnm && tail -c $((a + b)) many.pnm | head -c $b >2.pnm && "
                 "tail -c $a many.pnm >3.pnm");
    assert_close("one-a.pnm", "1.pnm");
    assert_close("one-b.pnm", "2.pnm");
    assert_close("one-a.pnm", "3.pnm");
}
END_TEST

/* Only the last rank sees the value that does not fit. */
START_TEST(a_range_that_does_not_fit_is_refused) {
    const picture input = make_noise(8, 9, 1, 0);
    ((float *)input.samples)[70] = 3000;
    save("in.npy", &input);
    free(input.samples);
    assert_exit(shell(MPIRUN "shm 3 ceria-fft-mpi --blur 1 in.npy out.pgm"), 1, "--stretch");
    ck_assert_str_eq(assert_shell("ls -A").out, "in.npy\n");
}
END_TEST

START_TEST(the_peaks_are_printed_once_without_an_output) {
    assert_shell("{ echo P2 64 32 255; yes 200 100 0 100 | head -n 512; } 2>/dev/null >in.pgm");
    ck_assert_str_eq(assert_ranks("shm 2 ceria-fft-mpi --spectrum s.pgm in.pgm").out, "--notch 0.25,0\n");
}
END_TEST

START_TEST(a_bad_file_among_several_is_reported_and_the_others_are_filtered) {
    const picture gray = make_noise(20, 9, 1, 255), color = make_noise(7, 30, 3, 255);
    save("a.pgm", &gray);
    save("c.ppm", &color);
    free(gray.samples);
    free(color.samples);
    assert_shell("head -c -1 a.pgm >b.pgm; ceria-fft --output-dir one a.pgm c.ppm");
    const shell_result result =
        assert_exit(shell(MPIRUN "shm 3 ceria-fft-mpi --output-dir many/new a.pgm b.pgm c.ppm"), 1,
                    "1 of 3 files failed");
    const char *const mention = strstr(result.err, "b.pgm: ");
    ck_assert_msg(mention && !strstr(mention + 1, "b.pgm: "), "%s", result.err);
    assert_shell("[ \"$(ls -A many/new | xargs)\" = 'a.pgm c.ppm' ]");
    assert_close("one/a.pgm", "many/new/a.pgm");
    assert_close("one/c.ppm", "many/new/c.ppm");
    assert_exit(shell("ceria-fft-mpi --output-dir many a.pgm one/a.pgm"), 2, "would both be written");
}
END_TEST

/* The header's line ends are CRLF, and the bad sample is in the last rank's row. */
START_TEST(a_bad_row_is_reported_once_and_the_old_output_stays) {
    write_file("in.pgm", BYTES("P5\r\n2 3\r\n9\r\n\1\2\3\4\5\77"));
    const shell_result result =
        assert_exit(shell("echo old >out.pgm; " MPIRUN "shm 3 ceria-fft-mpi in.pgm out.pgm"), 1,
                    "in.pgm: a sample is 63, above the maxval of 9 (rank 2)");
    ck_assert_ptr_null(strstr(strstr(result.err, "a sample") + 1, "a sample"));
    assert_shell("[ \"$(ls -A | xargs) $(cat out.pgm)\" = 'in.pgm out.pgm old' ]");
}
END_TEST

/* The victim is killed once all ranks have the temporary file open. */
START_TEST(a_rank_that_dies_leaves_no_output) {
    const picture input = make_noise(256, 256, 1, 255);
    save("in.pgm", &input);
    free(input.samples);
    const shell_result result = shell(
        MPIRUN
        "%s 2 sh -c 'echo $$ >pid" RANK "; exec ceria-fft-mpi --repeat 1000000 in.pgm out.pgm' &"
        "until ls -l /proc/$(cat pid1)/fd 2>&1 | grep -qF -e \"$(pwd -P)/#\" -e /.ceria-; do kill -0 $! || "
        "exit 0; sleep 0.05; "
        "done 2>/dev/null;"
        "kill -KILL $(cat pid%d); wait $!",
        _i ? "tcp" : "shm", _i);
    ck_assert_msg(result.status != 0, "%s", result.err);
    assert_shell("[ \"$(ls -A | xargs)\" = 'in.pgm pid0 pid1' ]");
}
END_TEST

/* ---- The examples ---- */

START_TEST(heat_gives_the_same_on_several_ranks) {
    ck_assert_str_eq(assert_ranks("tcp 3 heat-mpi 12").out, assert_shell("heat 12").out);
}
END_TEST

START_TEST(conjugate_gradients_give_the_same_on_several_ranks) {
    ck_assert_str_eq(assert_ranks("shm 3 conjugate-gradients-mpi 11").out,
                     assert_shell("conjugate-gradients 11").out);
}
END_TEST

START_TEST(diffusion_gives_the_same_on_several_ranks) {
    ck_assert_str_eq(assert_ranks("shm 3 diffusion-mpi 31 20").out, assert_shell("diffusion 31 20").out);
}
END_TEST

#ifdef HAVE_LAPACKE
START_TEST(cholesky_gives_the_same_on_several_ranks) {
    ck_assert_str_eq(assert_ranks("shm 3 cholesky-mpi 300 32 95").out,
                     assert_shell("cholesky 300 32 95").out);
}
END_TEST
#endif

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, the_scenarios_pass, scenario_runs);
    add_table_test(tests, a_rank_that_loses_mpi_ends_the_run, losses);
    tcase_add_test(tests, a_rank_reads_and_writes_only_its_own_rows);
    tcase_add_loop_test(tests, every_page_is_filtered, 0, 2);
    tcase_add_test(tests, a_range_that_does_not_fit_is_refused);
    tcase_add_test(tests, the_peaks_are_printed_once_without_an_output);
    tcase_add_test(tests, a_bad_file_among_several_is_reported_and_the_others_are_filtered);
    add_table_test(tests, the_filter_is_within_one_level_of_ceria_fft, filterings);
    tcase_add_test(tests, a_bad_row_is_reported_once_and_the_old_output_stays);
    tcase_add_loop_test(tests, a_rank_that_dies_leaves_no_output, 0, 2);
    tcase_add_test(tests, conjugate_gradients_give_the_same_on_several_ranks);
    tcase_add_test(tests, diffusion_gives_the_same_on_several_ranks);
    tcase_add_test(tests, heat_gives_the_same_on_several_ranks);
#ifdef HAVE_LAPACKE
    tcase_add_test(tests, cholesky_gives_the_same_on_several_ranks);
#endif
}
