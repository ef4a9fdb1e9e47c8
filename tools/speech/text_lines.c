#include "speech/text_lines.h"

#include "files/bytes.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\f\v", BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static ceria_status read_text(FILE *stream, char **text, ceria_error *error) {
    size_t room = 0;
    const ssize_t bytes = getdelim(text, &room, '\0', stream);
    if (bytes > 0 && (*text)[bytes - 1] == '\0')
        return ceria_set_error(error, CERIA_INVALID,
                               "it has a zero byte, but must be text in UTF-8, not UTF-16");
    if (!feof(stream))
        return report_errno(error);
    if (bytes < 0 && *text)
        **text = '\0';
    return CERIA_OK;
}

ceria_status read_lines(text_lines *lines, const char *path, ceria_error *error) {
    const bool is_standard = strcmp(path, "-") == 0;
    *lines = (text_lines){.name = is_standard ? "standard input" : path};
    FILE *const stream = is_standard ? stdin : fopen(path, "re");
    const ceria_status status = stream ? read_text(stream, &lines->text, error) : report_errno(error);
    if (stream && !is_standard)
        fclose(stream);
    lines->rest = lines->text;
    return name_the_file(status, lines->name, error);
}

size_t count_lines(const text_lines *lines) {
    size_t count = 1;
    for (const char *at = lines->rest; at && *at; at++)
        count += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return count;
}

char *trim(char *text) {
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

char *next_line(text_lines *lines) {
    while (lines->rest && *lines->rest) {
        char *line = lines->rest, *const end = line + strcspn(line, "\r\n");
        lines->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
        lines->number++;
        *end = '\0';
        if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            line += strlen(BYTE_ORDER_MARK);
        if (*(line = trim(line)))
            return line;
    }
    return NULL;
}

char *next_word(char **line) {
    char *const word = *line, *const end = word + strcspn(word, BLANKS);
    *line = end + strspn(end, BLANKS);
    *end = '\0';
    return word;
}

ceria_status report_line(const text_lines *lines, ceria_error *error, const char *format, ...) {
    char cause[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    ceria_set_error(error, CERIA_INVALID, "line %zu: %s", lines->number, cause);
    name_the_file(CERIA_INVALID, lines->name, error);
    return CERIA_INVALID;
}
