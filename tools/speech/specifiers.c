#include "speech/specifiers.h"

#include "files/bytes.h"

#include <string.h>

/* Returns where an option stands among those before the colon, or NULL. */
static const char *find_option(const char *word, const char *option) {
    const char *const colon = strchr(word, ':');
    for (size_t length; colon && word < colon; word += length + 1) {
        length = strcspn(word, ",:");
        if (length == strlen(option) && strncmp(word, option, length) == 0)
            return word;
    }
    return NULL;
}

/* Kaldi's other options are hints about order and flushing, which change no result. */
static ceria_status check_options(const char *word, ceria_error *error) {
    static const char *const known[] = {"ark", "scp", "t", "b",  "p",  "np",  "f", "nf",
                                        "o",   "no",  "s", "ns", "cs", "ncs", "bg"};
    size_t given = 1, found = 0;
    for (const char *at = word; *at != ':'; at++)
        given += *at == ',';
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        found += find_option(word, known[i]) != NULL;
    return found == given ? CERIA_OK
                          : ceria_set_error(error, CERIA_INVALID, "an option before the colon is unknown");
}

static ceria_status check_path(const char *path, ceria_error *error) {
    const char *const start = path + strspn(path, " "), *const bar = strrchr(path, '|');
    if (!*start)
        return ceria_set_error(error, CERIA_INVALID, "a file's name is missing");
    if (*start == '|' || (bar && !bar[1 + strspn(bar + 1, " ")]))
        return ceria_set_error(error, CERIA_INVALID,
                               "no command is run here; give '-' and use the shell's pipe");
    return CERIA_OK;
}

ceria_status parse_input_specifier(const char *word, specifier *result, ceria_error *error) {
    *result = (specifier){.is_permissive = find_option(word, "p")};
    if (find_option(word, "ark"))
        return ceria_set_error(error, CERIA_INVALID, "%s: archives of sound cannot be read; give scp:FILE",
                               word);
    if (!find_option(word, "scp"))
        return CERIA_OK;
    result->script = strchr(word, ':') + 1;
    return check_options(word, error) || check_path(result->script, error)
               ? name_the_file(error->status, word, error)
               : CERIA_OK;
}

ceria_status parse_output_specifier(char *word, specifier *result, ceria_error *error) {
    const char *const ark = find_option(word, "ark"), *const scp = find_option(word, "scp");
    *result = (specifier){.is_text = find_option(word, "t")};
    if (!ark && !scp)
        return CERIA_OK;
    char *const paths = strchr(word, ':') + 1, *const comma = scp ? strchr(paths, ',') : NULL;
    if (!ark || (scp && (scp < ark || !comma)))
        return ceria_set_error(error, CERIA_INVALID, "%s: the output must be ark:FILE or ark,scp:FILE,LIST",
                               word);
    if (comma) {
        *comma = '\0';
        result->script = comma + 1;
    }
    result->archive = paths;
    return check_options(word, error) || check_path(paths, error) || (comma && check_path(comma + 1, error))
               ? name_the_file(error->status, word, error)
               : CERIA_OK;
}
