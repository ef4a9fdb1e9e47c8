#include "files/libvips/library.h"

#include "config.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct libvips_functions libvips;
static ceria_error load_error;

/* libvips takes these settings only from the environment, which may be changed only before there are threads.
 * With a home that is no folder it finds no plug-ins, which would double its start-up time and bring in
 * ImageMagick and a PDF reader. The threshold keeps it from making temporary files. */
__attribute__((constructor)) static void configure_libvips(void) {
    setenv("VIPSHOME", "/dev/null/vips", 1);
    setenv("VIPS_DISC_THRESHOLD", "1024g", 1);
}

static void ignore_message(const char *domain, GLogLevelFlags level, const char *message, void *context) {
    (void)domain, (void)level, (void)message, (void)context;
}

static void allow_only_our_loaders(void) {
    static const char *const allowed[] = {"VipsForeignLoadJpegSource", "VipsForeignLoadPngSource",
                                          "VipsForeignLoadWebpSource", "VipsForeignLoadHeifSource"};
    libvips.vips_operation_block_set("VipsForeignLoad", TRUE);
    for (size_t i = 0; i < sizeof allowed / sizeof *allowed; i++)
        libvips.vips_operation_block_set(allowed[i], FALSE);
}

static void load(void) {
    if (load_library(LIBVIPS_LIBRARY, LIBVIPS_FUNCTIONS(FUNCTION_NAME), &libvips, &load_error) != CERIA_OK)
        return;
    libvips.g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING | G_LOG_LEVEL_MESSAGE | G_LOG_LEVEL_INFO,
                              ignore_message, NULL);
    if (libvips.vips_init("ceria") != 0) {
        ceria_set_error(&load_error, CERIA_SYSTEM_ERROR, "it did not start");
        return;
    }
    libvips.vips_cache_set_max(0);
    libvips.vips_concurrency_set(1); /* the encoder relies on rows being asked for in order */
    allow_only_our_loaders();
}

/* HEIF is often a plug-in, in a folder beside the library. */
static void load_heif_plugin(void) {
    void *address;
    Dl_info library;
    memcpy(&address, &libvips.vips_init, sizeof address);
    if (libvips.vips_type_find("VipsOperation", "heifload_source") || !dladdr(address, &library) ||
        !strrchr(library.dli_fname, '/'))
        return;
    char *const path =
        libvips.g_strdup_printf("%.*s/vips-modules-%d.%d/vips-heif." G_MODULE_SUFFIX,
                                (int)(strrchr(library.dli_fname, '/') - library.dli_fname), library.dli_fname,
                                libvips.vips_version(0), libvips.vips_version(1));
    libvips.g_module_open(path, G_MODULE_BIND_LAZY);
    libvips.g_free(path);
    /* Its loaders do not inherit the block. Blocking all again would hit the readers of other threads. */
    libvips.vips_operation_block_set("VipsForeignLoadHeifFile", TRUE);
    libvips.vips_operation_block_set("VipsForeignLoadHeifBuffer", TRUE);
}

ceria_status load_libvips(const char *format, ceria_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT, heif_once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (load_error.status != CERIA_OK)
        return report_missing_library(format, "libvips", &load_error, error);
    if (strcmp(format, "HEIF") == 0 || strcmp(format, "AVIF") == 0)
        pthread_once(&heif_once, load_heif_plugin);
    return CERIA_OK;
}

ceria_status report_libvips_failure(const char *action, const char *format, ceria_error *error) {
    char *const messages = libvips.vips_error_buffer_copy();
    size_t length = strlen(messages);
    while (length > 0 && messages[length - 1] == '\n')
        messages[--length] = '\0';
    for (char *end = messages; (end = strchr(end, '\n'));)
        *end = ' ';
    ceria_set_error(error, CERIA_INVALID, "cannot %s this %s: %s", action, format,
                    length ? messages : "libvips gave no reason");
    libvips.g_free(messages);
    return CERIA_INVALID;
}

void release_object(void *object) {
    if (object)
        libvips.g_object_unref(object);
}
