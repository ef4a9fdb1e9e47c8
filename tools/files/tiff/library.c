#include "files/tiff/library.h"

#include "config.h"
#include "files/bytes.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

struct libtiff_functions libtiff;
static ceria_error load_error;

static void load(void) {
    load_library(LIBTIFF_LIBRARY, LIBTIFF_FUNCTIONS(FUNCTION_NAME), &libtiff, &load_error);
}

ceria_status load_libtiff(ceria_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return load_error.status == CERIA_OK ? CERIA_OK
                                         : report_missing_library("TIFF", "libtiff", &load_error, error);
}

/* ---- Input and output ---- */

static tmsize_t transfer(tiff_file *file, char *memory, tmsize_t bytes, bool is_writing) {
    tmsize_t done = 0;
    while (done < bytes) {
        const size_t left = (size_t)(bytes - done);
        const ssize_t count = is_writing
                                  ? pwrite(file->descriptor, memory + done, left, (off_t)file->position)
                                  : pread(file->descriptor, memory + done, left, (off_t)file->position);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0 && errno != EINVAL) /* which is a damaged file's offset */
            file->system_error = errno;
        if (count <= 0)
            break;
        done += count;
        file->position += (uint64_t)count;
    }
    return done;
}

static tmsize_t read_callback(thandle_t file, void *memory, tmsize_t bytes) {
    return transfer(file, memory, bytes, false);
}

static tmsize_t write_callback(thandle_t handle, void *memory, tmsize_t bytes) {
    tiff_file *const file = handle;
    const tmsize_t done = transfer(file, memory, bytes, true);
    if (file->position > file->end)
        file->end = file->position;
    return done;
}

static toff_t seek_callback(thandle_t handle, toff_t offset, int origin) {
    tiff_file *const file = handle;
    return file->position = offset + (origin == SEEK_CUR   ? file->position
                                      : origin == SEEK_END ? file->end
                                                           : 0);
}

static toff_t size_callback(thandle_t file) {
    return ((const tiff_file *)file)->end;
}

static int close_callback(thandle_t file) {
    (void)file;
    return 0;
}

bool read_tiff_bytes(tiff_file *file, uint64_t offset, void *memory, size_t bytes) {
    file->position = offset;
    return transfer(file, memory, (tmsize_t)bytes, false) == (tmsize_t)bytes;
}

/* ---- Errors ---- */

__attribute__((format(printf, 4, 0))) static int note_error(TIFF *tiff, void *handle, const char *module,
                                                            const char *format, va_list arguments) {
    (void)tiff, (void)module;
    tiff_file *const file = handle;
    if (!file->problem[0])
        vsnprintf(file->problem, sizeof file->problem, format, arguments);
    return 1;
}

/* The JPEG and fax decoders fill in what is missing or damaged, and only warn. */
__attribute__((format(printf, 4, 0))) static int note_warning(TIFF *tiff, void *handle, const char *module,
                                                              const char *format, va_list arguments) {
    static const char *const signs[] = {"premature", "bad Huffman", "instead of RST", "length mismatch"};
    (void)tiff, (void)module;
    tiff_file *const file = handle;
    char text[sizeof file->problem];
    vsnprintf(text, sizeof text, format, arguments);
    file->has_lost_tag |= strstr(text, "IO error") && !strstr(text, "\"Tag ");
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (!file->problem[0] && strcasestr(text, signs[i]))
            memcpy(file->problem, text, sizeof text);
    return 1;
}

ceria_status report_tiff_problem(const tiff_file *file, const char *action, ceria_error *error) {
    if ((errno = file->system_error) != 0)
        return report_errno(error);
    ceria_set_error(error, CERIA_INVALID, "cannot %s this TIFF: %s", action,
                    file->problem[0] ? file->problem : "it is cut off or damaged");
    return CERIA_INVALID;
}

/* ---- Files ---- */

ceria_status open_tiff_file(tiff_file *file, int descriptor, uint64_t bytes, const char *mode,
                            ceria_error *error) {
    *file = (tiff_file){.descriptor = descriptor, .end = bytes};
    const ceria_status status = load_libtiff(error);
    if (status != CERIA_OK)
        return status;
    TIFFOpenOptions *const options = libtiff.TIFFOpenOptionsAlloc();
    if (!options)
        return report_errno(error);
    libtiff.TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, file);
    libtiff.TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, file);
    file->tiff = libtiff.TIFFClientOpenExt("TIFF", mode, file, read_callback, write_callback, seek_callback,
                                           close_callback, size_callback, NULL, NULL, options);
    libtiff.TIFFOpenOptionsFree(options);
    return file->tiff && !file->has_lost_tag
               ? CERIA_OK
               : report_tiff_problem(file, mode[0] == 'r' ? "read" : "write", error);
}

void close_tiff_file(tiff_file *file) {
    if (file->tiff)
        libtiff.TIFFCleanup(file->tiff);
    file->tiff = NULL;
}

unsigned short_field(TIFF *tiff, uint32_t tag) {
    uint16_t value = 0;
    libtiff.TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

uint32_t long_field(TIFF *tiff, uint32_t tag) {
    uint32_t value = 0;
    libtiff.TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}
