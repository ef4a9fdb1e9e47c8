#include "files/npy_header.h"

#include "files/bytes.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    MAX_TEXT_BYTES = 10000, /* NumPy's own limit */
    DATA_ALIGNMENT = 64
};

/* The header is a Python dictionary. Each take_ function moves `*text` past what it finds. */

static bool take_word(const char **text, const char *word) {
    *text += strspn(*text, " \t\r\n");
    if (strncmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

static bool take_string(const char **text, char *string, size_t capacity) {
    if (!take_word(text, "'") && !take_word(text, "\""))
        return false;
    const char *const end = strchr(*text, (*text)[-1]);
    if (!end || (size_t)(end - *text) >= capacity)
        return false;
    memcpy(string, *text, (size_t)(end - *text));
    string[end - *text] = '\0';
    *text = end + 1;
    return true;
}

/* Takes the comma after an item of a list, or finds the list's end. */
static bool take_separator(const char **text, char closing) {
    return take_word(text, ",") || **text == closing;
}

static bool take_type(const char **text, npy_header *header) {
    char code[sizeof header->type];
    if (!take_string(text, code, sizeof code) || !code[0])
        return false;
    header->is_swapped = code[0] == (HOST_IS_LITTLE_ENDIAN ? '>' : '<');
    const char *const type = strchr("<>|=", code[0]) ? code + 1 : code;
    memcpy(header->type, type, strlen(type) + 1);
    for (char *letter = header->type; *letter; letter++)
        if (!isgraph((unsigned char)*letter))
            *letter = '?'; /* it may be quoted in a message */
    return true;
}

static bool take_order(const char **text, npy_header *header) {
    header->is_fortran = take_word(text, "True");
    return header->is_fortran || take_word(text, "False");
}

static bool take_shape(const char **text, npy_header *header) {
    if (!take_word(text, "("))
        return false;
    for (header->axes = 0; !take_word(text, ")"); header->axes++) {
        if (header->axes == NPY_MAX_AXES || !isdigit((unsigned char)**text))
            return false;
        char *end;
        header->shape[header->axes] =
            strtoul(*text, &end, 10); /* saturates, and is then refused as too large */
        *text = end + (*end == 'L');  /* from Python 2 */
        if (!take_separator(text, ')'))
            return false;
    }
    return true;
}

static const struct {
    const char *key;
    bool (*take)(const char **text, npy_header *header);
    const char *expected;
} entries[] = {
    {"descr", take_type, "the code of a plain number type"},
    {"fortran_order", take_order, "True or False"},
    {"shape", take_shape, "a tuple of up to 15 sizes"},
};

enum { ENTRY_COUNT = sizeof entries / sizeof *entries };

static ceria_status parse_dictionary(const char *text, npy_header *header, ceria_error *error) {
    bool found[ENTRY_COUNT] = {false};
    bool is_sound = take_word(&text, "{");
    while (is_sound && !take_word(&text, "}")) {
        char key[16];
        size_t i = take_string(&text, key, sizeof key) && take_word(&text, ":") ? 0 : ENTRY_COUNT;
        while (i < ENTRY_COUNT && strcmp(key, entries[i].key) != 0)
            i++;
        if (i < ENTRY_COUNT && !(found[i] = entries[i].take(&text, header)))
            return ceria_set_error(error, CERIA_INVALID, "the header's '%s' is not %s", key,
                                   entries[i].expected);
        is_sound = i < ENTRY_COUNT && take_separator(&text, '}');
    }
    if (!is_sound)
        return ceria_set_error(error, CERIA_INVALID, "the .npy header is damaged");
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        if (!found[i])
            return ceria_set_error(error, CERIA_INVALID, "the header has no '%s'", entries[i].key);
    return CERIA_OK;
}

ceria_status read_npy_header(FILE *stream, npy_header *header, ceria_error *error) {
    *header = (npy_header){0};
    uint8_t start[MAGIC_BYTES + 2], length[4] = {0};
    ceria_status status = read_bytes(stream, start, sizeof start, error);
    if (status != CERIA_OK)
        return status;
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return ceria_set_error(error, CERIA_INVALID, "not a .npy file");
    const int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return ceria_set_error(error, CERIA_INVALID, "version %d of the .npy format is unknown", version);

    status = read_bytes(stream, length, version == 1 ? 2 : 4, error);
    if (status != CERIA_OK)
        return status;
    const size_t text_bytes = length[0] | length[1] << 8;
    if (text_bytes > MAX_TEXT_BYTES || length[2] || length[3])
        return ceria_set_error(error, CERIA_INVALID, "the header is longer than %d bytes", MAX_TEXT_BYTES);

    char text[MAX_TEXT_BYTES + 1];
    text[text_bytes] = '\0';
    status = read_bytes(stream, text, text_bytes, error);
    return status == CERIA_OK ? parse_dictionary(text, header, error) : status;
}

ceria_status write_npy_header(FILE *stream, const npy_header *header, ceria_error *error) {
    char text[128 + NPY_MAX_AXES * sizeof "18446744073709551615, "];
    const bool has_order = strcmp(header->type + 1, "1") != 0;
    const int order = !has_order ? '|' : HOST_IS_LITTLE_ENDIAN != header->is_swapped ? '<' : '>';
    int length = snprintf(text, sizeof text, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (", order,
                          header->type, header->is_fortran ? "True" : "False");
    for (size_t axis = 0; axis < header->axes; axis++)
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%zu", axis ? ", " : "",
                           header->shape[axis]);
    length += snprintf(text + length, sizeof text - (size_t)length, "%s), }", header->axes == 1 ? "," : "");

    const int before_text = MAGIC_BYTES + 4;
    const int padded = ((before_text + length) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT - before_text;
    if (fprintf(stream, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 0xff, padded >> 8, padded - 1, text) < 0)
        return report_errno(error);
    return CERIA_OK;
}
