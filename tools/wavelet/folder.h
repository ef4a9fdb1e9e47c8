/* The folder that holds a transform: lo.npy, hi1.npy, ..., transform.txt and metadata.txt. It is read and
 * written a page at a time. Errors name the file. */
#ifndef TOOLS_WAVELET_FOLDER_H
#define TOOLS_WAVELET_FOLDER_H

#include "files/metadata.h"
#include "files/npy.h"
#include "wavelet/manifest.h"
#include "wavelet/wavelet_settings.h"

/* One page's pyramids: one for each channel. */
typedef struct pyramids {
    const ceria_wavelet *plan;
    manifest how;
    char *memory;
    size_t pitch; /* the bytes from one pyramid to the next */
} pyramids;

static inline char *pyramid_of(const pyramids *all, size_t channel) {
    return all->memory + channel * all->pitch;
}

ceria_status read_folder_manifest(const char *folder, manifest *how, ceria_error *error);

/* Start it zeroed. */
typedef struct folder_input {
    const char *folder;
    npy_input levels[MAX_STORED_LEVELS + 1];
    FILE *records;
    metadata_store store;
} folder_input;

/* Opens the arrays, and checks their shapes. */
ceria_status open_folder_input(folder_input *input, const char *folder, const pyramids *all,
                               ceria_error *error);

/* Fills the pyramids' memory, and sets the page's offsets and metadata. */
ceria_status read_folder_page(folder_input *input, const pyramids *all, picture *page, ceria_error *error);
void close_folder_input(folder_input *input);

typedef struct folder_output folder_output;

/* Returns NULL on failure. */
folder_output *open_folder_output(const char *folder, const pyramids *all, ceria_error *error);
ceria_status write_folder_page(folder_output *output, const pyramids *all, const picture *page,
                               ceria_error *error);

/* Closes the folder's files and `also`, which may be zeroed. If `status` is CERIA_OK they all appear, and
 * otherwise none does. `output` may be NULL after a failure. Returns the first failure. */
ceria_status close_folder_output(folder_output *output, const manifest *how, output_file *also,
                                 ceria_status status, ceria_error *error);

/* Exits if writing the folder would replace or remove `input`, or write where a report will be. */
void refuse_writing_folder(const char *folder, size_t levels, const char *input, const run_options *run);

/* Exits if `output` would replace one of the folder's files. */
void refuse_replacing_folder(const char *folder, const manifest *how, const char *output);

#endif
