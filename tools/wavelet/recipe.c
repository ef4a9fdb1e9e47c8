#include "wavelet/recipe.h"

#include "command/counts.h"
#include "files/bytes.h"

#include <string.h>

#define FORMAT_NAME "ceria-wavelet"
#define SPACES " \t"

enum { FORMAT_VERSION = 1, MAX_TEXT = 1 << 14 };

ceria_wavelet_options options_of(const recipe *how) {
    return (ceria_wavelet_options){.shape = {how->shape[0], how->shape[1], how->shape[2]},
                                   .levels = how->levels ? (int)how->levels : CERIA_NO_LEVELS,
                                   .biort = how->biort,
                                   .qshift = how->qshift,
                                   .ext_mode = (unsigned)how->ext_mode,
                                   .extend = true};
}

ceria_status write_recipe(FILE *stream, const recipe *how, ceria_error *error) {
    fprintf(stream, FORMAT_NAME " %d\nshape", FORMAT_VERSION);
    for (size_t axis = 0; axis < how->axes; axis++)
        fprintf(stream, " %zu", how->shape[axis]);
    fprintf(stream, "\nlevels %zu\nbiort %s\nqshift %s\next_mode %zu\nchannels %zu\nmaxval %zu\n",
            how->levels, how->biort, how->qshift, how->ext_mode, how->channels, how->maxval);
    return ferror(stream) ? report_errno(error) : CERIA_OK;
}

/* A key takes up to `count` numbers from `least` to `most`, or a name if `most` is 0. */
static const struct key {
    const char *name, *expected;
    size_t offset, count;
    unsigned least, most;
    bool is_needed;
} keys[] = {
    {"shape", "1 to 3 lengths from 1 to 2^30", offsetof(recipe, shape), 3, 1, CERIA_MAX_WAVELET_LENGTH, true},
    {"levels", "a number from 0 to 48", offsetof(recipe, levels), 1, 0, MAX_STORED_LEVELS, true},
    {"biort", "the name of a set", offsetof(recipe, biort), 1, 0, 0, true},
    {"qshift", "the name of a set", offsetof(recipe, qshift), 1, 0, 0, true},
    {"ext_mode", "4 or 8", offsetof(recipe, ext_mode), 1, 4, 8, false},
    {"channels", "a number from 1 to 4", offsetof(recipe, channels), 1, 1, CERIA_MAX_CHANNELS, false},
    {"maxval", "a number from 1 to 65535", offsetof(recipe, maxval), 1, 1, UINT16_MAX, false},
};

enum { KEY_COUNT = sizeof keys / sizeof *keys };

static bool take_values(const struct key *key, char **rest, recipe *how) {
    char *const field = (char *)how + key->offset;
    size_t count = 0;
    for (const char *word; (word = strtok_r(NULL, SPACES, rest)); count++) {
        unsigned number = 0;
        if (count == key->count)
            return false;
        if (key->most == 0 && strlen(word) < MAX_SET_NAME)
            memcpy(field, word, strlen(word) + 1);
        else if (key->most && parse_number(word, key->least, key->most, &number))
            ((size_t *)field)[count] = number;
        else
            return false;
    }
    return count > 0;
}

static ceria_status take_version(const char *word, char **rest, ceria_error *error) {
    const char *const number = strcmp(word, FORMAT_NAME) == 0 ? strtok_r(NULL, SPACES, rest) : NULL;
    unsigned version;
    if (!number || !parse_count(number, UINT16_MAX, &version))
        return ceria_set_error(error, CERIA_INVALID,
                               "it does not start with '" FORMAT_NAME "' and a version");
    if (version != FORMAT_VERSION)
        return ceria_set_error(error, CERIA_INVALID,
                               "its format is version %u, and this program knows only %d", version,
                               FORMAT_VERSION);
    return CERIA_OK;
}

static ceria_status take_entry(const char *word, char **rest, bool found[KEY_COUNT], recipe *how,
                               ceria_error *error) {
    size_t i = 0;
    while (i < KEY_COUNT && strcmp(word, keys[i].name) != 0)
        i++;
    if (i == KEY_COUNT || found[i])
        return ceria_set_error(error, CERIA_INVALID, "the key '%.40s' is %s", word,
                               i == KEY_COUNT ? "unknown" : "repeated");
    found[i] = take_values(&keys[i], rest, how);
    return found[i] ? CERIA_OK
                    : ceria_set_error(error, CERIA_INVALID, "'%s' needs %s", word, keys[i].expected);
}

static ceria_status parse_recipe(char *text, recipe *how, ceria_error *error) {
    bool found[KEY_COUNT] = {false}, has_version = false;
    char *lines, *rest;
    for (char *line = strtok_r(text, "\r\n", &lines); line; line = strtok_r(NULL, "\r\n", &lines)) {
        line[strcspn(line, "#")] = '\0';
        const char *const word = strtok_r(line, SPACES, &rest);
        if (word && (has_version ? take_entry(word, &rest, found, how, error)
                                 : take_version(word, &rest, error)) != CERIA_OK)
            return CERIA_INVALID;
        has_version |= word != NULL;
    }
    if (!has_version)
        return ceria_set_error(error, CERIA_INVALID, "the file is empty");
    for (size_t i = 0; i < KEY_COUNT; i++)
        if (keys[i].is_needed && !found[i])
            return ceria_set_error(error, CERIA_INVALID, "it has no '%s'", keys[i].name);
    while (how->axes < CERIA_MAX_RANK && how->shape[how->axes])
        how->axes++;
    if (how->channels > 1 && how->axes != 2)
        return ceria_set_error(error, CERIA_INVALID, "only a shape of two lengths can have channels");
    return CERIA_OK;
}

ceria_status read_recipe(FILE *stream, void *result, ceria_error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    recipe *const how = result;
    *how = (recipe){.channels = 1, .maxval = UINT8_MAX, .ext_mode = 4};
    char text[MAX_TEXT + 1];
    const size_t length = fread(text, 1, sizeof text, stream);
    if (ferror(stream))
        return report_errno(error);
    if (length > MAX_TEXT || memchr(text, '\0', length))
        return ceria_set_error(error, CERIA_INVALID, "it is not UTF-8 text of at most %d bytes", MAX_TEXT);
    text[length] = '\0';
    const size_t mark = strlen(byte_order_mark);
    return parse_recipe(text + (strncmp(text, byte_order_mark, mark) == 0 ? mark : 0), how, error);
}
