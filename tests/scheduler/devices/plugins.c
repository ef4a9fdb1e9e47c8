/* Finding and refusing plug-ins, and the `ceria` command. */
#include "kernels.h"
#include "support/shell.h"

#include <config.h>
#include <stdlib.h>

#define CELL CELL_FOLDER "/cell.so"
#define FLAWED BUILD_DIR "/tests/scheduler/devices/flawed.so"
#define NO_DRIVERS "mkdir -p none; OCL_ICD_VENDORS=$PWD/none "

static void assert_prints(shell_result result, int status, const char *words) {
    ck_assert_msg(result.status == status && strstr(result.out, words), "no \"%s\" in: %.2000s%.1000s", words,
                  result.out, result.err);
}

START_TEST(the_working_directory_is_never_searched) {
    assert_shell("mkdir sub && cp '" CELL "' . && cp cell.so sub");
    static const char *const paths[] = {"", ":", ".", "sub", "/nowhere::./"};
    static const char *const names[] = {"cell", "./cell", "./cell.so", "sub/cell", "cell.so"};
    for (size_t i = 0; i < COUNT(paths) * COUNT(names); i++) {
        setenv("CERIA_BACKEND_PATH", paths[i / COUNT(names)], 1);
        ceria_error error;
        ck_assert_ptr_null(ceria_open(&(ceria_options){.device = names[i % COUNT(names)]}, &error));
        ck_assert_int_eq(error.status, CERIA_NOT_FOUND);
    }
    assert_prints(shell(NO_DRIVERS "CERIA_BACKEND_PATH=sub ceria devices"), 0, "must be absolute");
}
END_TEST

START_TEST(devices_are_listed_once_and_a_broken_file_hides_no_other) {
    assert_shell("mkdir a b && cp '" CELL "' a && cp a/cell.so b && echo text >a/bad.so && : >a/notes.txt");
    const shell_result result = shell(NO_DRIVERS "CERIA_BACKEND_PATH=$PWD/a:$PWD/b ceria devices");
    assert_prints(result, 0, "cpu        the scheduler's workers");
    assert_prints(result, 0, "bad        not usable: the plug-in");
    assert_prints(result, 0, "cell:0     one core with a local store: 1 unit, 256 KiB\n");
    ck_assert(!strstr(strstr(result.out, "cell:0") + 1, "cell:0") && !strstr(result.out, "notes"));
#ifdef HAVE_OPENCL
    assert_prints(result, 0, "opencl     not usable: no OpenCL platform");
#endif
}
END_TEST

static const struct {
    const char *making, *cause;
} bad_files[] = {
    {"true", "No such file"},
    {": >x.so", "not a shared library"},
    {"mkfifo x.so", "not a shared library"},
    {"head -c 5000 '" CELL "' >x.so", "cut short"},
    {"echo 'int other;' >x.c && ${CC:-cc} -shared -o x.so x.c", "exports no ceria_plugin"},
    {"echo 'void *absent(void); void *ceria_plugin(void) { return absent(); }' >x.c && ${CC:-cc}"
     " -shared -fPIC -o x.so x.c",
     "undefined symbol: absent"},
    {"cp '" FLAWED "' x.so && export FLAW=version",
     "has version 3 of the backend interface, but this library needs 1 to 2"},
    {"cp '" FLAWED "' x.so && export FLAW=no-table", "has no table"},
    {"cp '" FLAWED "' x.so && export FLAW=incomplete", "lacks the required entry \"finish\""},
};

START_TEST(a_bad_file_gets_a_clear_error) {
    assert_exit(shell("%s && ceria check-backend x.so", bad_files[_i].making), 1, bad_files[_i].cause);
}
END_TEST

START_TEST(a_plug_in_must_have_its_backends_name) {
    setenv("FLAW", "name", 1);
    setenv("CERIA_BACKEND_PATH", BUILD_DIR "/tests/scheduler/devices", 1);
    ceria_error error;
    ck_assert_ptr_null(ceria_open(&(ceria_options){.device = "flawed"}, &error));
    assert_fails(error.status, error, CERIA_INVALID, "must be called other.so");
}
END_TEST

START_TEST(tables_given_in_code_are_checked_too) {
    ceria_backend tables[] = {mock_backend, mock_backend, mock_backend};
    static const char *const causes[] = {"version 0", "needs a name", "two backends are named"};
    tables[0].version = 0;
    tables[1].name = "cpu";
    ceria_error error;
    ck_assert_ptr_null(ceria_open(
        &(ceria_options){.backends = (const ceria_backend *[]){&mock_backend, &tables[_i], NULL}}, &error));
    assert_fails(error.status, error, CERIA_INVALID, causes[_i]);
}
END_TEST

static const char *const sound_backends[] = {
    CELL,
    FLAWED, /* with no flaw chosen */
#ifdef HAVE_OPENCL
    "opencl",
#endif
};

START_TEST(sound_backends_pass_the_suite) {
    const shell_result result = shell("ceria check-backend '%s'", sound_backends[_i]);
    assert_prints(result, 0, "jobs from a scheduler           ok");
    assert_prints(result, 0, " 0 failed");
}
END_TEST

START_TEST(a_plug_in_of_version_1_is_not_read_past_its_end) {
    const shell_result result = shell("FLAW=old ceria check-backend '" FLAWED "'");
    assert_prints(result, 0, "mark and poll                   not offered");
    assert_prints(result, 0, "jobs from a scheduler           ok");
}
END_TEST

#ifdef HAVE_OPENCL
/* Oclgrind's library is loaded first, which GCC's AddressSanitizer would object to. */
START_TEST(opencl_passes_it_without_races_or_stray_accesses) {
    assert_prints(shell("ASAN_OPTIONS=verify_asan_link_order=0:$ASAN_OPTIONS CERIA_CACHE=$PWD/cache oclgrind "
                        "--check-api --data-races --log log ceria check-backend opencl"),
                  0, "Oclgrind");
    assert_shell("cat log >&2; [ -f cache/program-* ]");
}
END_TEST
#endif

static const char *const flaws[][2] = {
    {"endless", "the list of devices ends        FAILED"},
    {"long-upload", "copies of runs                  FAILED: byte 260 on the device"},
    {"long-download", "copies of runs                  FAILED: byte 302 on the host"},
    {"offset", "copies of runs                  FAILED"},
    {"hasty", "copies of runs                  FAILED"},
    {"gaps", "copies of tiles                 FAILED"},
    {"leak", "memory runs out and comes back  FAILED"},
    {"wrong-refusal", "memory runs out and comes back  FAILED"},
    {"padded", "whole ranges                    FAILED"},
    {"flat", "whole ranges                    FAILED"},
    {"no-parts", "parts of ranges                 FAILED"},
    {"disorder", "queues keep their order         FAILED"},
    {"short-clear", "clear                           FAILED"},
    {"early-mark", "mark and poll                   FAILED"},
    {"microseconds", "timestamps                      FAILED"},
    {"one-row", "copies between devices          FAILED"},
    {"deaf", "native bodies                   FAILED"},
    {"crash", "whole ranges                    FAILED: the backend crashed"},
};

START_TEST(the_suite_finds_each_flaw) {
    assert_prints(shell("FLAW=%s ceria check-backend '" FLAWED "'", flaws[_i][0]), 1, flaws[_i][1]);
}
END_TEST

START_TEST(tasks_are_listed_with_arguments_and_devices) {
    const shell_result result = shell(NO_DRIVERS "CERIA_BACKEND_PATH='" CELL_FOLDER "' ceria tasks");
    assert_prints(result, 0, "TRANSPOSE\n  in ");
    assert_prints(result, 0, "\n  param ");
    assert_prints(result, 0, "\n  devices  cpu cell:0\n");
}
END_TEST

START_TEST(wrong_usage_and_a_full_disk_are_reported) {
    assert_exit(shell("ceria"), 2, "a command is needed");
    assert_exit(shell("ceria device"), 2, "device is not a command");
    assert_exit(shell("ceria tasks now"), 2, "takes no operand");
    assert_exit(shell("ceria check-backend"), 2, "needs one file or name");
    assert_exit(shell("ceria check-backend nothing:1"), 1, "nothing.so is neither in");
    assert_exit(shell("ceria --version >/dev/full"), 1, "standard output");
    assert_prints(shell("ceria check-backend --help"), 0, "Usage: ceria");
}
END_TEST

START_TEST(no_driver_is_loaded_for_a_short_run_on_any_device) {
    ceria_scheduler *const s = open_with((ceria_options){.device = "any"});
    const ceria_view view = ceria_alloc(s, 64);
    spawn_kernel(s, &mix, view, view, 16, 1, NULL);
    finish(s);
    assert_shell("grep -q libc /proc/$PPID/maps && ! grep -i 'opencl\\.so' /proc/$PPID/maps");
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_test(tests, the_working_directory_is_never_searched);
    tcase_add_test(tests, devices_are_listed_once_and_a_broken_file_hides_no_other);
    add_table_test(tests, a_bad_file_gets_a_clear_error, bad_files);
    tcase_add_test(tests, a_plug_in_must_have_its_backends_name);
    tcase_add_loop_test(tests, tables_given_in_code_are_checked_too, 0, 3);
    add_table_test(tests, sound_backends_pass_the_suite, sound_backends);
#ifdef HAVE_OPENCL
    if (system("command -v oclgrind >/dev/null") == 0)
        tcase_add_test(tests, opencl_passes_it_without_races_or_stray_accesses);
#endif
    tcase_add_test(tests, a_plug_in_of_version_1_is_not_read_past_its_end);
    add_table_test(tests, the_suite_finds_each_flaw, flaws);
    tcase_add_test(tests, tasks_are_listed_with_arguments_and_devices);
    tcase_add_test(tests, wrong_usage_and_a_full_disk_are_reported);
    tcase_add_test(tests, no_driver_is_loaded_for_a_short_run_on_any_device);
}
