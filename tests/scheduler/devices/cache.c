/* The disk cache of built programs. */
#include "kernels.h"
#include "support/shell.h"

#include <config.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const ceria_services *const services = &ceria_backend_services;

static void set_to_folder(const char *variable, const char *name) {
    char here[PATH_MAX], path[2 * PATH_MAX];
    ck_assert_ptr_nonnull(getcwd(here, sizeof here));
    snprintf(path, sizeof path, "%s/%s", here, name);
    setenv(variable, path, 1);
}

static void use_own_cache(void) {
    set_to_folder("CERIA_CACHE", "deep/cache");
}

static bool holds(const char *key, const char *program) {
    size_t bytes = 0;
    void *const found = services->load_program(key, &bytes);
    if (found)
        ck_assert(bytes == strlen(program) && memcmp(found, program, bytes) == 0);
    const bool is_there = found;
    free(found);
    return is_there;
}

START_TEST(a_key_gives_its_own_program_or_nothing_and_the_folder_is_bounded) {
    enum { KEYS = 2500 };
    char key[16];
    int kept = 0;
    for (int i = 0; i < 2 * KEYS; i++) {
        snprintf(key, sizeof key, "%d", i % KEYS);
        if (i < KEYS)
            services->store_program(key, key, strlen(key));
        else
            kept += holds(key, key);
    }
    ck_assert(kept > KEYS / 2 && kept <= 2048);
    assert_shell("[ $(ls deep/cache | wc -l) = %d ]", kept);
}
END_TEST

static const char *const damages[] = {
    "truncate -s -1 $f", "truncate -s 9 $f",           ": >$f",
    "printf x >>$f",     "sed -i s/binary/bInary/ $f", "sed -i s/key/kex/ $f",
    "chmod g+w $f",      "mv $f x && ln -s $PWD/x $f", "rm $f && mkfifo $f",
};

START_TEST(a_damaged_file_is_a_miss_and_is_replaced) {
    services->store_program("key", BYTES("binary"));
    ck_assert(holds("key", "binary"));
    assert_shell("f=$(echo deep/cache/*); LC_ALL=C; %s", damages[_i]);
    ck_assert(!holds("key", "binary"));
    services->store_program("key", BYTES("again"));
    ck_assert(holds("key", "again"));
}
END_TEST

START_TEST(only_a_private_absolute_folder_is_used) {
    services->store_program("key", BYTES("binary"));
    assert_shell("chmod o+w deep/cache");
    ck_assert(!holds("key", "binary"));
    set_to_folder("HOME", "home");
    unsetenv("XDG_CACHE_HOME");
    setenv("CERIA_CACHE", "off", 1);
    services->store_program("key", BYTES("binary"));
    assert_shell("[ ! -e off ] && [ ! -e home ]");
    unsetenv("CERIA_CACHE");
    services->store_program("key", BYTES("binary"));
    assert_shell("[ $(stat -c %%a home/.cache/ceria) = 700 ] && [ -f home/.cache/ceria/program-* ]");
}
END_TEST

#ifdef HAVE_OPENCL
static bool mixes_on_opencl(void) {
    uint32_t word = 5, expected = 5;
    run_kernel(&mix, &expected, &expected, 1, 1);
    ceria_scheduler *const s = ceria_open(&(ceria_options){.device = "opencl"}, NULL);
    const ceria_view view = ceria_wrap(s, &word, sizeof word);
    spawn_kernel(s, &mix, view, view, 1, 1, NULL);
    const bool is_right = ceria_wait_all(s, NULL) == CERIA_OK && word == expected;
    ceria_close(s);
    return is_right;
}

static void run_processes(int count) {
    for (int i = 0; i < count; i++)
        if (fork() == 0)
            _exit(!mixes_on_opencl());
    for (int i = 0, status = 0; i < count; i++)
        ck_assert(wait(&status) > 0 && status == 0);
}

START_TEST(processes_start_together_on_an_empty_cache_and_survive_a_cut_file) {
    run_processes(4);
    assert_shell("[ $(ls deep/cache | wc -l) = 1 ] && ls -i deep/cache >first");
    run_processes(1);
    assert_shell("ls -i deep/cache | cmp - first && truncate -s -100 deep/cache/*");
    run_processes(1);
    assert_shell("! ls -i deep/cache | cmp -s - first");
}
END_TEST
#endif

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_checked_fixture(tests, use_own_cache, NULL);
    tcase_add_test(tests, a_key_gives_its_own_program_or_nothing_and_the_folder_is_bounded);
    add_table_test(tests, a_damaged_file_is_a_miss_and_is_replaced, damages);
    tcase_add_test(tests, only_a_private_absolute_folder_is_used);
#ifdef HAVE_OPENCL
    tcase_add_test(tests, processes_start_together_on_an_empty_cache_and_survive_a_cut_file);
#endif
}
