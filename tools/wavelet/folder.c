#include "wavelet/folder.h"

#include "files/bytes.h"
#include "files/npy.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RECIPE_FILE = -1, MAX_FILE_NAME = 32 };

typedef struct file_path {
    char text[PATH_MAX + MAX_FILE_NAME]; /* one that is cut short here is too long for the system anyway */
} file_path;

static const char *name_file(file_path *path, const char *folder, int level) {
    char name[MAX_FILE_NAME];
    snprintf(name, sizeof name, "hi%d.npy", level);
    snprintf(path->text, sizeof path->text, "%.*s%s%s", PATH_MAX - 1, folder,
             folder[strlen(folder) - 1] == '/' ? "" : "/",
             level == RECIPE_FILE ? "transform.txt"
             : level              ? name
                                  : "lo.npy");
    return path->text;
}

static npy_header header_of(const pyramids *all, size_t level) {
    const ceria_pyramid_part part = ceria_pyramid_level(all->plan, level);
    npy_header header = {.shape = {all->how.channels}, .axes = all->how.channels > 1};
    memcpy(header.type, level ? "c8" : "f4", sizeof "f4");
    for (size_t axis = 0; axis < all->how.axes; axis++)
        header.shape[header.axes++] = part.shape[axis];
    if (part.subbands > 1)
        header.shape[header.axes++] = part.subbands;
    return header;
}

/* ---- Reading ---- */

ceria_status read_folder_recipe(const char *folder, recipe *how, ceria_error *error) {
    file_path path;
    return read_path(name_file(&path, folder, RECIPE_FILE), read_recipe, how, error);
}

typedef struct shape_text {
    char text[NPY_MAX_AXES * sizeof "18446744073709551615, "];
} shape_text;

/* Without the axes of length 1, which python-dtcwt adds in 1-D, if `is_squeezed`. */
static shape_text spell_shape(size_t axes, const size_t *shape, bool is_squeezed) {
    shape_text result = {""};
    for (size_t axis = 0, length = 0; axis < axes; axis++)
        if (shape[axis] != 1 || !is_squeezed)
            length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%zu",
                                       length ? ", " : "", shape[axis]);
    return result;
}

typedef struct level_file {
    const pyramids *all;
    size_t level;
} level_file;

static ceria_status read_level(FILE *stream, void *context, ceria_error *error) {
    const level_file *const file = context;
    const npy_header wanted = header_of(file->all, file->level);
    npy_array array;
    ceria_status status = read_npy_array(stream, &array, error);
    if (status == CERIA_OK && array.is_complex != (file->level > 0))
        status =
            ceria_set_error(error, CERIA_INVALID, "the array must be %s", file->level ? "complex" : "real");
    if (status == CERIA_OK && strcmp(spell_shape(array.axes, array.shape, true).text,
                                     spell_shape(wanted.axes, wanted.shape, true).text) != 0)
        status = ceria_set_error(error, CERIA_INVALID,
                                 "the array's shape is (%s), but transform.txt calls for (%s)",
                                 spell_shape(array.axes, array.shape, false).text,
                                 spell_shape(wanted.axes, wanted.shape, false).text);
    const ceria_pyramid_part part = ceria_pyramid_level(file->all->plan, file->level);
    for (size_t channel = 0; status == CERIA_OK && channel < file->all->how.channels; channel++)
        memcpy(file->all->memory[channel] + part.offset, (char *)array.values + channel * part.bytes,
               part.bytes);
    free(array.values);
    return status;
}

ceria_status read_folder(const char *folder, const pyramids *all, ceria_error *error) {
    ceria_status status = CERIA_OK;
    file_path path;
    for (size_t level = 0; level <= all->how.levels && status == CERIA_OK; level++)
        status =
            read_path(name_file(&path, folder, (int)level), read_level, &(level_file){all, level}, error);
    return status;
}

void refuse_replacing_folder(const char *folder, size_t levels, const char *output) {
    file_path path;
    for (int level = RECIPE_FILE; level <= (int)levels; level++)
        refuse_replacing(&wavelet_command, name_file(&path, folder, level), output);
}

/* ---- Writing ---- */

static size_t levels_in(const char *folder) {
    recipe earlier;
    ceria_error unread;
    return read_folder_recipe(folder, &earlier, &unread) == CERIA_OK ? earlier.levels : 0;
}

void refuse_writing_folder(const char *folder, size_t levels, const char *input, const run_options *run) {
    const size_t earlier_levels = levels_in(folder);
    file_path path;
    for (int level = RECIPE_FILE; level <= (int)levels || level <= (int)earlier_levels; level++) {
        refuse_replacing(&wavelet_command, input, name_file(&path, folder, level));
        refuse_report_at(&wavelet_command, run, path.text);
    }
}

static ceria_status write_level(FILE *stream, const pyramids *all, size_t level, ceria_error *error) {
    const npy_header header = header_of(all, level);
    const ceria_pyramid_part part = ceria_pyramid_level(all->plan, level);
    ceria_status status = write_npy_header(stream, &header, error);
    for (size_t channel = 0; status == CERIA_OK && channel < all->how.channels; channel++)
        status = write_bytes(stream, all->memory[channel] + part.offset, part.bytes, error);
    return status;
}

ceria_status write_folder(const char *folder, const pyramids *all, output_file *also, ceria_error *error) {
    const size_t earlier_levels = levels_in(folder), levels = all->how.levels, count = levels + 2;
    output_file outputs[MAX_STORED_LEVELS + 3] = {*also};
    file_path *const paths = allocate_bytes(count * sizeof *paths, error);
    ceria_status status = paths ? CERIA_OK : CERIA_NO_MEMORY;
    *also = (output_file){0};

    for (size_t i = 0; i < count && status == CERIA_OK; i++) {
        output_file *const output = &outputs[1 + i];
        status = open_output(output, name_file(&paths[i], folder, i <= levels ? (int)i : RECIPE_FILE), error);
        if (status == CERIA_OK)
            status = name_the_file(i <= levels ? write_level(output->stream, all, i, error)
                                               : write_recipe(output->stream, &all->how, error),
                                   output->name, error);
    }
    status = close_outputs(outputs, 1 + count, status, error);

    /* The deeper levels of the transform that this replaces would pass for its own. */
    for (size_t level = levels + 1; level <= earlier_levels && status == CERIA_OK; level++)
        unlink(name_file(paths, folder, (int)level));
    free(paths);
    return status;
}
