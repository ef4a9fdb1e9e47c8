/* The folder that holds a transform: lo.npy, hi1.npy, ... and transform.txt. Errors name the file. */
#ifndef EXAMPLES_WAVELET_FOLDER_H
#define EXAMPLES_WAVELET_FOLDER_H

#include "wavelet/recipe.h"
#include "wavelet/wavelet_settings.h"

/* A pyramid for each channel. */
typedef struct pyramids {
    const ceria_wavelet *plan;
    recipe how;
    char *memory[CERIA_MAX_CHANNELS];
} pyramids;

ceria_status read_folder_recipe(const char *folder, recipe *how, ceria_error *error);

/* Fills the pyramids' memory. */
ceria_status read_folder(const char *folder, const pyramids *all, ceria_error *error);

/* Its files and `also`, which may be zeroed and which this closes, appear together or not at all. */
ceria_status write_folder(const char *folder, const pyramids *all, output_file *also, ceria_error *error);

/* Exits if write_folder() would replace or remove `input`, or write where a report will be. */
void refuse_writing_folder(const char *folder, size_t levels, const char *input, const run_options *run);

/* Exits if `output` would replace a file that read_folder() reads. */
void refuse_replacing_folder(const char *folder, size_t levels, const char *output);

#endif
