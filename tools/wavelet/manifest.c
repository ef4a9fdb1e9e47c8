#include "wavelet/manifest.h"

#include "command/counts.h"
#include "files/bytes.h"
#include "files/numbers.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "ceria-wavelet"
#define SPACES " \t"

enum { LATEST_VERSION = 2, MAX_TEXT = 1 << 14 };

ceria_wavelet_options options_of(const manifest *how) {
    return (ceria_wavelet_options){.shape = {how->shape[0], how->shape[1], how->shape[2]},
                                   .levels = how->levels ? (int)how->levels : CERIA_NO_LEVELS,
                                   .biort = how->biort,
                                   .qshift = how->qshift,
                                   .ext_mode = (unsigned)how->ext_mode,
                                   .extend = true};
}

stored_type stored_type_of(const manifest *how) {
    const number_type *const type = find_npy_type(how->type);
    return type ? type->stored : STORED_PIXELS;
}

size_t version_for(const manifest *how) {
    const bool fits_first = how->pages == 1 && how->channels <= CERIA_MAX_CHANNELS &&
                            how->alpha == (how->channels % 2 == 0) && !how->has_metadata &&
                            !how->array_axes && stored_type_of(how) == STORED_PIXELS;
    return fits_first ? 1 : 2;
}

ceria_status write_manifest(FILE *stream, const manifest *how, ceria_error *error) {
    fprintf(stream, FORMAT_NAME " %zu\nshape", how->version);
    for (size_t axis = 0; axis < how->axes; axis++)
        fprintf(stream, " %zu", how->shape[axis]);
    fprintf(stream, "\nlevels %zu\nbiort %s\nqshift %s\next_mode %zu\nchannels %zu\nmaxval %zu\n",
            how->levels, how->biort, how->qshift, how->ext_mode, how->channels, how->maxval);
    if (how->version > 1)
        fprintf(stream, "pages %zu\nalpha %zu\ntype %s\nrange %.17g %.17g\narray_axes %zu\nmetadata %zu\n",
                how->pages, how->alpha, how->type, how->range[0], how->range[1], how->array_axes,
                how->has_metadata);
    return ferror(stream) ? report_errno(error) : CERIA_OK;
}

typedef enum value_kind { COUNTS, NAME, REALS } value_kind;

/* A key takes up to `count` values. Counts must be from `least` to `most`. */
static const struct key {
    const char *name, *expected;
    value_kind kind;
    size_t offset, count;
    unsigned least, most, version;
    bool is_needed;
} keys[] = {
    {"shape", "1 to 3 lengths from 1 to 2^30", COUNTS, offsetof(manifest, shape), 3, 1,
     CERIA_MAX_WAVELET_LENGTH, 1, true},
    {"levels", "a number from 0 to 48", COUNTS, offsetof(manifest, levels), 1, 0, MAX_STORED_LEVELS, 1, true},
    {"biort", "the name of a set", NAME, offsetof(manifest, biort), 1, 0, 0, 1, true},
    {"qshift", "the name of a set", NAME, offsetof(manifest, qshift), 1, 0, 0, 1, true},
    {"ext_mode", "4 or 8", COUNTS, offsetof(manifest, ext_mode), 1, 4, 8, 1, false},
    {"channels", "a number from 1 to 65535", COUNTS, offsetof(manifest, channels), 1, 1, MAX_BANDS, 1, false},
    {"maxval", "a number from 1 to 65535", COUNTS, offsetof(manifest, maxval), 1, 1, UINT16_MAX, 1, false},
    {"pages", "a number from 1 to 2^30", COUNTS, offsetof(manifest, pages), 1, 1, 1 << 30, 2, false},
    {"alpha", "0 or 1", COUNTS, offsetof(manifest, alpha), 1, 0, 1, 2, false},
    {"type", "'pixels', or a NumPy code such as 'f4'", NAME, offsetof(manifest, type), 1, 0, 0, 2, false},
    {"range", "two numbers", REALS, offsetof(manifest, range), 2, 0, 0, 2, true},
    {"array_axes", "a number from 0 to 4", COUNTS, offsetof(manifest, array_axes), 1, 0, 4, 2, false},
    {"metadata", "0 or 1", COUNTS, offsetof(manifest, has_metadata), 1, 0, 1, 2, false},
};

enum { KEY_COUNT = sizeof keys / sizeof *keys };

static bool take_value(const struct key *key, const char *word, void *field, size_t index) {
    if (key->kind == NAME)
        return strlen(word) < MAX_SET_NAME && memcpy(memset(field, 0, MAX_SET_NAME), word, strlen(word));
    if (key->kind == REALS) {
        char *end;
        ((double *)field)[index] = strtod(word, &end);
        return !*end && isfinite(((double *)field)[index]);
    }
    unsigned number = 0;
    const bool is_good = parse_number(word, key->least, key->most, &number);
    ((size_t *)field)[index] = number;
    return is_good;
}

static bool take_values(const struct key *key, char **rest, manifest *how) {
    size_t count = 0;
    for (const char *word; (word = strtok_r(NULL, SPACES, rest)); count++)
        if (count == key->count || !take_value(key, word, (char *)how + key->offset, count))
            return false;
    return key->kind == REALS ? count == key->count : count > 0;
}

static ceria_status take_version(const char *word, char **rest, manifest *how, ceria_error *error) {
    const char *const number = strcmp(word, FORMAT_NAME) == 0 ? strtok_r(NULL, SPACES, rest) : NULL;
    unsigned version;
    if (!number || !parse_count(number, UINT16_MAX, &version))
        return ceria_set_error(error, CERIA_INVALID,
                               "it does not start with '" FORMAT_NAME "' and a version");
    if (version > LATEST_VERSION)
        return ceria_set_error(error, CERIA_INVALID,
                               "its format is version %u, and this program knows only up to %d", version,
                               LATEST_VERSION);
    how->version = version;
    return CERIA_OK;
}

static ceria_status take_entry(const char *word, char **rest, bool found[KEY_COUNT], manifest *how,
                               ceria_error *error) {
    size_t i = 0;
    while (i < KEY_COUNT && (strcmp(word, keys[i].name) != 0 || keys[i].version > how->version))
        i++;
    if (i == KEY_COUNT || found[i])
        return ceria_set_error(error, CERIA_INVALID, "the key '%.40s' is %s", word,
                               i == KEY_COUNT ? "unknown" : "repeated");
    found[i] = take_values(&keys[i], rest, how);
    return found[i] ? CERIA_OK
                    : ceria_set_error(error, CERIA_INVALID, "'%s' needs %s", word, keys[i].expected);
}

static ceria_status complete_manifest(manifest *how, ceria_error *error) {
    while (how->axes < CERIA_MAX_RANK && how->shape[how->axes])
        how->axes++;
    if (how->version == 1)
        how->alpha = how->channels % 2 == 0;
    if ((how->channels > 1 || how->pages > 1) && how->axes != 2)
        return ceria_set_error(error, CERIA_INVALID,
                               "only a shape of two lengths can have channels or pages");
    if (how->version == 1 && how->channels > CERIA_MAX_CHANNELS)
        return ceria_set_error(error, CERIA_INVALID, "version 1 has at most 4 channels");
    if (how->alpha == how->channels)
        return ceria_set_error(error, CERIA_INVALID, "the only channel cannot be alpha");
    if (strcmp(how->type, PIXELS_TYPE) != 0 &&
        (stored_type_of(how) == STORED_PIXELS || how->maxval != UINT8_MAX))
        return ceria_set_error(error, CERIA_INVALID,
                               "the type '%s' is unknown, or does not go with this maxval", how->type);
    return CERIA_OK;
}

static ceria_status parse_manifest(char *text, manifest *how, ceria_error *error) {
    bool found[KEY_COUNT] = {false}, has_version = false;
    char *lines, *rest;
    for (char *line = strtok_r(text, "\r\n", &lines); line; line = strtok_r(NULL, "\r\n", &lines)) {
        line[strcspn(line, "#")] = '\0';
        const char *const word = strtok_r(line, SPACES, &rest);
        if (word && (has_version ? take_entry(word, &rest, found, how, error)
                                 : take_version(word, &rest, how, error)) != CERIA_OK)
            return CERIA_INVALID;
        has_version |= word != NULL;
    }
    if (!has_version)
        return ceria_set_error(error, CERIA_INVALID, "the file is empty");
    for (size_t i = 0; i < KEY_COUNT; i++)
        if (keys[i].is_needed && keys[i].version <= how->version && !found[i])
            return ceria_set_error(error, CERIA_INVALID, "it has no '%s'", keys[i].name);
    return complete_manifest(how, error);
}

ceria_status read_manifest(FILE *stream, void *result, ceria_error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    manifest *const how = result;
    *how = (manifest){.channels = 1, .maxval = UINT8_MAX, .ext_mode = 4, .pages = 1, .type = PIXELS_TYPE};
    char text[MAX_TEXT + 1];
    const size_t length = fread(text, 1, sizeof text, stream);
    if (ferror(stream))
        return report_errno(error);
    if (length > MAX_TEXT || memchr(text, '\0', length))
        return ceria_set_error(error, CERIA_INVALID, "it is not UTF-8 text of at most %d bytes", MAX_TEXT);
    text[length] = '\0';
    const size_t mark = strlen(byte_order_mark);
    return parse_manifest(text + (strncmp(text, byte_order_mark, mark) == 0 ? mark : 0), how, error);
}
