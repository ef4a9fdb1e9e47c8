/* libtiff, loaded when a file needs it, and its input and output through a descriptor. */
#ifndef TOOLS_FILES_TIFF_LIBRARY_H
#define TOOLS_FILES_TIFF_LIBRARY_H

#include "files/shared_library.h"

#include <stdbool.h>
#include <tiffio.h>

/* clang-format off */
#define LIBTIFF_FUNCTIONS(X) \
    X(TIFFCleanup) X(TIFFClientOpenExt) X(TIFFFieldDataType) X(TIFFFieldPassCount) X(TIFFFieldReadCount) \
    X(TIFFFindField) X(TIFFGetField) X(TIFFGetFieldDefaulted) X(TIFFGetStrileOffset) X(TIFFIsBigEndian) \
    X(TIFFIsByteSwapped) X(TIFFIsCODECConfigured) X(TIFFIsTiled) X(TIFFLastDirectory) X(TIFFMergeFieldInfo) \
    X(TIFFOpenOptionsAlloc) X(TIFFOpenOptionsFree) X(TIFFOpenOptionsSetErrorHandlerExtR) \
    X(TIFFOpenOptionsSetWarningHandlerExtR) X(TIFFReadDirectory) X(TIFFReadEncodedStrip) X(TIFFReadEncodedTile) \
    X(TIFFReadRGBAImageOriented) X(TIFFSetDirectory) X(TIFFSetField) X(TIFFWriteDirectory) X(TIFFWriteEncodedStrip)
/* clang-format on */

extern struct libtiff_functions { LIBTIFF_FUNCTIONS(FUNCTION_POINTER) } libtiff;

ceria_status load_libtiff(ceria_error *error);

typedef struct tiff_file {
    TIFF *tiff;
    int descriptor;
    uint64_t position;
    uint64_t end; /* where libtiff appends. A writer may move it, to choose where things go. */

    /* The first error, or warning of lost pixels, since this was last cleared. */
    char problem[160];
    bool
        has_lost_tag; /* a standard one, such as the palette, lies past the end; libtiff goes on without it */
    int system_error; /* errno of a failed read or write */
} tiff_file;

/* `mode` is libtiff's. The file must stay at its address. */
ceria_status open_tiff_file(tiff_file *file, int descriptor, uint64_t bytes, const char *mode,
                            ceria_error *error);
void close_tiff_file(tiff_file *file);

/* Reads without libtiff. Returns false if the file is too short, or on an error. */
bool read_tiff_bytes(tiff_file *file, uint64_t offset, void *memory, size_t bytes);

/* Makes the error for a call that failed. `action` is "read" or "write". */
ceria_status report_tiff_problem(const tiff_file *file, const char *action, ceria_error *error);

/* A field of 16 or 32 bits, or its default, or else 0. */
unsigned short_field(TIFF *tiff, uint32_t tag);
uint32_t long_field(TIFF *tiff, uint32_t tag);

#endif
