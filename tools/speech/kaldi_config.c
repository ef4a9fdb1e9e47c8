#include "speech/kaldi_config.h"

#include <string.h>

ceria_status next_config_option(text_lines *lines, char **name, char **value, ceria_error *error) {
    *name = *value = NULL;
    char *line = next_line(lines);
    while (line && *line == '#')
        line = next_line(lines);
    if (!line)
        return CERIA_OK;
    line[strcspn(line, "#")] = '\0';
    line = trim(line);
    char *const equals = strchr(line, '=');
    if (equals) {
        *equals = '\0';
        *value = trim(equals + 1);
    }
    if (strncmp(trim(line), "--", 2) != 0 || !line[2] || strpbrk(line, " \t"))
        return report_line(lines, error, "'%.100s' is not an option of the form --NAME=VALUE", line);
    *name = line + 2;
    for (char *at = *name; (at = strchr(at, '_'));)
        *at = '-';
    return CERIA_OK;
}
