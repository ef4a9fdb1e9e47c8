#include "wavelet/folder.h"

#include "files/bytes.h"
#include "wavelet/page_records.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file is known by its level, where 0 is the lowpass, or by one of these. */
enum { RECORDS_FILE = -2, MANIFEST_FILE = -1 };

enum { MAX_FILE_NAME = 32 };

typedef struct file_path {
    char text[PATH_MAX + MAX_FILE_NAME]; /* one that is cut short here is too long for the system anyway */
} file_path;

static const char *name_file(file_path *path, const char *folder, int file) {
    static const char *const fixed_names[] = {"metadata.txt", "transform.txt", "lo.npy"};
    char name[MAX_FILE_NAME];
    snprintf(name, sizeof name, "hi%d.npy", file);
    snprintf(path->text, sizeof path->text, "%.*s%s%s", PATH_MAX - 1, folder,
             folder[strlen(folder) - 1] == '/' ? "" : "/",
             file > 0 ? name : fixed_names[file - RECORDS_FILE]);
    return path->text;
}

static npy_header header_of(const pyramids *all, size_t level) {
    const ceria_pyramid_part part = ceria_pyramid_level(all->plan, level);
    npy_header header = {0};
    memcpy(header.type, level ? "c8" : "f4", sizeof "f4");
    if (all->how.pages > 1)
        header.shape[header.axes++] = all->how.pages;
    if (all->how.channels > 1)
        header.shape[header.axes++] = all->how.channels;
    for (size_t axis = 0; axis < all->how.axes; axis++)
        header.shape[header.axes++] = part.shape[axis];
    if (part.subbands > 1)
        header.shape[header.axes++] = part.subbands;
    return header;
}

/* ---- Reading ---- */

ceria_status read_folder_manifest(const char *folder, manifest *how, ceria_error *error) {
    file_path path;
    return read_path(name_file(&path, folder, MANIFEST_FILE), read_manifest, how, error);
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

static ceria_status open_level(const char *path, const pyramids *all, size_t level, npy_input *input,
                               ceria_error *error) {
    FILE *const stream = fopen(path, "rbe");
    if (!stream)
        return report_errno(error);
    if (open_npy_array(stream, false, input, error) != CERIA_OK)
        return error->status;
    const npy_header wanted = header_of(all, level);
    const npy_array *const array = &input->array;
    if (array->is_complex != (level > 0))
        return ceria_set_error(error, CERIA_INVALID, "the array must be %s", level ? "complex" : "real");
    if (strcmp(spell_shape(array->axes, array->shape, true).text,
               spell_shape(wanted.axes, wanted.shape, true).text) != 0)
        return ceria_set_error(error, CERIA_INVALID,
                               "the array's shape is (%s), but transform.txt calls for (%s)",
                               spell_shape(array->axes, array->shape, false).text,
                               spell_shape(wanted.axes, wanted.shape, false).text);
    return CERIA_OK;
}

ceria_status open_folder_input(folder_input *input, const char *folder, const pyramids *all,
                               ceria_error *error) {
    file_path path;
    input->folder = folder;
    for (size_t level = 0; level <= all->how.levels; level++)
        if (open_level(name_file(&path, folder, (int)level), all, level, &input->levels[level], error) !=
            CERIA_OK)
            return name_the_file(error->status, path.text, error);
    if (all->how.has_metadata && !(input->records = fopen(name_file(&path, folder, RECORDS_FILE), "re")))
        return name_the_file(report_errno(error), path.text, error);
    return CERIA_OK;
}

ceria_status read_folder_page(folder_input *input, const pyramids *all, picture *page, ceria_error *error) {
    file_path path;
    for (size_t level = 0; level <= all->how.levels; level++) {
        const ceria_pyramid_part part = ceria_pyramid_level(all->plan, level);
        for (size_t channel = 0; channel < all->how.channels; channel++)
            if (read_npy_floats(&input->levels[level], (float *)(pyramid_of(all, channel) + part.offset),
                                part.bytes / sizeof(float), error) != CERIA_OK)
                return name_the_file(error->status, name_file(&path, input->folder, (int)level), error);
    }
    if (input->records && read_page_record(input->records, &input->store, page, error) != CERIA_OK)
        return name_the_file(error->status, name_file(&path, input->folder, RECORDS_FILE), error);
    return CERIA_OK;
}

void close_folder_input(folder_input *input) {
    for (size_t level = 0; level <= MAX_STORED_LEVELS; level++) {
        if (input->levels[level].stream)
            fclose(input->levels[level].stream);
        free(input->levels[level].array.values);
    }
    if (input->records)
        fclose(input->records);
    free_metadata_store(&input->store);
}

void refuse_replacing_folder(const char *folder, const manifest *how, const char *output) {
    file_path path;
    for (int file = how->has_metadata ? RECORDS_FILE : MANIFEST_FILE; file <= (int)how->levels; file++)
        refuse_replacing(&wavelet_command, name_file(&path, folder, file), output);
}

/* ---- Writing ---- */

enum { MAX_FILES = MAX_STORED_LEVELS + 1 - RECORDS_FILE };

struct folder_output {
    const char *folder;
    manifest earlier; /* of the transform that this replaces; zeroed if there is none */
    size_t pages_written;
    const picture_metadata *previous_metadata;
    output_file files[MAX_FILES + 1]; /* from RECORDS_FILE on, and one that is not the folder's */
    file_path paths[MAX_FILES];
};

static manifest earlier_manifest(const char *folder) {
    manifest earlier;
    ceria_error unread;
    return read_folder_manifest(folder, &earlier, &unread) == CERIA_OK ? earlier : (manifest){0};
}

void refuse_writing_folder(const char *folder, size_t levels, const char *input, const run_options *run) {
    const size_t earlier_levels = earlier_manifest(folder).levels;
    file_path path;
    for (int file = RECORDS_FILE; file <= (int)levels || file <= (int)earlier_levels; file++) {
        refuse_replacing(&wavelet_command, input, name_file(&path, folder, file));
        refuse_report_at(&wavelet_command, run, path.text);
    }
}

static output_file *file_of(folder_output *output, int file) {
    return &output->files[file - RECORDS_FILE];
}

static ceria_status open_file(folder_output *output, int file, ceria_error *error) {
    return open_output(file_of(output, file),
                       name_file(&output->paths[file - RECORDS_FILE], output->folder, file), error);
}

folder_output *open_folder_output(const char *folder, const pyramids *all, ceria_error *error) {
    folder_output *const output = allocate_zeros(sizeof *output, error);
    if (!output)
        return NULL;
    output->folder = folder;
    output->earlier = earlier_manifest(folder);
    ceria_status status = open_file(output, MANIFEST_FILE, error);
    for (int level = 0; status == CERIA_OK && level <= (int)all->how.levels; level++) {
        const npy_header header = header_of(all, (size_t)level);
        const output_file *const file = file_of(output, level);
        status = open_file(output, level, error);
        if (status == CERIA_OK)
            status = name_the_file(write_npy_header(file->stream, &header, error), file->name, error);
    }
    if (status == CERIA_OK)
        return output;
    close_folder_output(output, &all->how, &(output_file){0}, status, error);
    return NULL;
}

/* The file is made at the first page that has something to record. The pages before it get empty records. */
static ceria_status write_record(folder_output *output, const picture *page, ceria_error *error) {
    const output_file *const file = file_of(output, RECORDS_FILE);
    ceria_status status = CERIA_OK;
    if (!file->stream && !has_page_record(page))
        return CERIA_OK;
    if (!file->stream) {
        file_path path;
        if (!output->earlier.has_metadata &&
            access(name_file(&path, output->folder, RECORDS_FILE), F_OK) == 0)
            return name_the_file(
                ceria_set_error(error, CERIA_INVALID,
                                "this file is not part of a transform, and would be replaced"),
                path.text, error);
        if (open_file(output, RECORDS_FILE, error) != CERIA_OK)
            return error->status;
        for (size_t i = 0; status == CERIA_OK && i < output->pages_written; i++)
            status = write_page_record(file->stream, &(picture){0}, NULL, error);
    }
    if (status == CERIA_OK)
        status = write_page_record(file->stream, page, output->previous_metadata, error);
    output->previous_metadata = page->metadata;
    return name_the_file(status, file->name, error);
}

ceria_status write_folder_page(folder_output *output, const pyramids *all, const picture *page,
                               ceria_error *error) {
    for (size_t level = 0; level <= all->how.levels; level++) {
        const ceria_pyramid_part part = ceria_pyramid_level(all->plan, level);
        const output_file *const file = file_of(output, (int)level);
        for (size_t channel = 0; channel < all->how.channels; channel++) {
            const void *const values = pyramid_of(all, channel) + part.offset;
            if (check_overflow(values, part.bytes / sizeof(float), error) != CERIA_OK ||
                write_bytes(file->stream, values, part.bytes, error) != CERIA_OK)
                return name_the_file(error->status, file->name, error);
        }
    }
    const ceria_status status = write_record(output, page, error);
    output->pages_written++;
    return status;
}

/* What is left of the transform that this one replaces would pass for its own. */
static void remove_leftovers(const folder_output *output, const manifest *how) {
    file_path path;
    for (size_t level = how->levels + 1; level <= output->earlier.levels; level++)
        unlink(name_file(&path, output->folder, (int)level));
    if (output->earlier.has_metadata && !how->has_metadata)
        unlink(name_file(&path, output->folder, RECORDS_FILE));
}

ceria_status close_folder_output(folder_output *output, const manifest *how, output_file *also,
                                 ceria_status status, ceria_error *error) {
    if (!output)
        return close_outputs(also, 1, status, error);
    const output_file *const file = file_of(output, MANIFEST_FILE);
    manifest complete = *how;
    complete.has_metadata = file_of(output, RECORDS_FILE)->stream != NULL;
    complete.version = version_for(&complete);
    if (status == CERIA_OK)
        status = name_the_file(write_manifest(file->stream, &complete, error), file->name, error);
    output->files[MAX_FILES] = *also;
    *also = (output_file){0};
    status = close_outputs(output->files, MAX_FILES + 1, status, error);
    if (status == CERIA_OK)
        remove_leftovers(output, &complete);
    free(output);
    return status;
}
