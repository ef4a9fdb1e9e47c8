/* What libvips may load for the programs. */
#include "config.h"
#include "files/libvips/library.h"
#include "support/shell.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A function that the programs do not use. */
#define LIBRARYS(function)                                                                                   \
    (__extension__(__typeof__(function) *) dlsym(dlopen(LIBVIPS_LIBRARY, RTLD_NOW), #function))

static void load(const char *format) {
    ceria_error error;
    assert_ok(load_libvips(format, &error), error);
}

static bool loads(const char *loader, const char *path) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ck_assert_int_ge(descriptor, 0);
    VipsSource *const source = libvips.vips_source_new_from_descriptor(descriptor);
    VipsImage *image = NULL;
    const bool is_loaded = libvips.vips_call(loader, source, &image, NULL) == 0;
    release_object(image);
    release_object(source);
    close(descriptor);
    return is_loaded;
}

START_TEST(a_loader_that_we_do_not_use_refuses_a_good_file) {
    load("PNG");
    ck_assert(loads("pngload_source", SOURCE_DIR "/tests/tools/files/pictures/gray.png"));
    write_file("numbers.csv", BYTES("1,2\n3,4\n"));
    ck_assert(!loads("csvload_source", "numbers.csv"));
    ceria_error error;
    report_libvips_failure("read", "CSV", &error);
    ck_assert_msg(strstr(error.message, "blocked"), "%s", error.message);
}

static void *check_loader(GType type, void *count) {
    const VipsOperationClass *const loader = LIBRARYS(g_type_class_ref)(type);
    const char *const name = loader->parent_class.nickname;
    if (LIBRARYS(g_type_test_flags)(type, G_TYPE_FLAG_ABSTRACT))
        return NULL;
    const bool is_ours = !strcmp(name, "jpegload_source") || !strcmp(name, "pngload_source") ||
                         !strcmp(name, "webpload_source") || !strcmp(name, "heifload_source");
    ck_assert_msg(is_ours == !(loader->flags & VIPS_OPERATION_BLOCKED), "%s is %s", name,
                  is_ours ? "blocked" : "allowed");
    ck_assert_msg(!strstr(name, "magick") && !strstr(name, "openslide"), "the plug-in of %s is loaded", name);
    ++*(int *)count;
    return NULL;
}

/* HEIF's loaders may come later, from a plug-in. */
START_TEST(only_our_four_loaders_are_allowed) {
    int count = 0;
    load("HEIF");
    LIBRARYS(vips_type_map_all)(LIBRARYS(vips_foreign_load_get_type)(), check_loader, &count);
    ck_assert_int_gt(count, 10);
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_test(tests, a_loader_that_we_do_not_use_refuses_a_good_file);
    tcase_add_test(tests, only_our_four_loaders_are_allowed);
}
