#include "speech/file_keys.h"

#include "files/bytes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *find_stem(const char *path, size_t *length) {
    const char *const slash = strrchr(path, '/'), *const name = slash ? slash + 1 : path;
    const char *const dot = strrchr(name, '.');
    *length = dot && dot > name ? (size_t)(dot - name) : strlen(name);
    return name;
}

/* Appends the folders in the first `length` bytes of a path, each with a slash after it. Links are not
 * followed, because their own names are the ones that the user knows. */
static char *append_folders(const char *start, char *end, const char *path, size_t length) {
    for (const char *const last = path + length; path < last; path++) {
        const size_t bytes = strcspn(path, "/");
        if (bytes == 2 && strncmp(path, "..", 2) == 0) {
            for (end -= end > start; end > start && end[-1] != '/';)
                end--;
        } else if (bytes > 1 || (bytes == 1 && *path != '.')) {
            end = mempcpy(end, path, bytes);
            *end++ = '/';
        }
        path += bytes;
    }
    return end;
}

/* With a working folder, the keys are whole paths from the root. */
static ceria_status write_keys(utterance_list *list, const char *folder, char **text, ceria_error *error) {
    size_t bytes = 1;
    for (size_t i = 0; i < list->count; i++)
        bytes += (folder ? strlen(folder) : 0) + strlen(list->sources[i]) + 1;
    free(*text);
    char *end = *text = allocate_zeros(bytes, error);
    for (size_t i = 0; end && i < list->count; i++) {
        size_t length;
        const char *const path = list->sources[i], *const stem = find_stem(path, &length);
        list->keys[i] = end;
        if (folder && *path != '/')
            end = append_folders(list->keys[i], end, folder, strlen(folder));
        if (folder)
            end = append_folders(list->keys[i], end, path, (size_t)(stem - path));
        end = mempcpy(end, stem, length);
        *end++ = '\0';
    }
    return end ? CERIA_OK : CERIA_NO_MEMORY;
}

static void drop_common_folders(utterance_list *list) {
    const char *const first = list->keys[0];
    size_t common = SIZE_MAX;
    for (size_t i = 0; i < list->count; i++) {
        size_t same = 0;
        for (size_t at = 0; at < common && first[at] && first[at] == list->keys[i][at]; at++)
            same = first[at] == '/' ? at + 1 : same;
        common = same;
    }
    for (size_t i = 0; i < list->count; i++)
        list->keys[i] += common;
}

ceria_status list_files(char *const *paths, size_t count, utterance_list *list, char **text,
                        ceria_error *error) {
    if (!(list->keys = allocate_zeros(count * sizeof *paths, error)) ||
        !(list->sources = allocate_zeros(count * sizeof *paths, error)))
        return error->status;
    memcpy(list->sources, paths, count * sizeof *paths);
    list->count = count;
    if (write_keys(list, NULL, text, error) != CERIA_OK)
        return error->status;
    if (check_keys(list, error) == CERIA_OK)
        return CERIA_OK;
    char *const folder = getcwd(NULL, 0);
    const ceria_status status = folder ? write_keys(list, folder, text, error)
                                       : name_the_file(report_errno(error), "the working folder", error);
    free(folder);
    if (status == CERIA_OK)
        drop_common_folders(list);
    return status;
}
