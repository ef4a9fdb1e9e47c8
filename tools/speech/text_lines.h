/* The lines of a list or a configuration file. They are cut apart in place. */
#ifndef TOOLS_SPEECH_TEXT_LINES_H
#define TOOLS_SPEECH_TEXT_LINES_H

#include <ceria/status.h>
#include <stddef.h>

typedef struct text_lines {
    const char *name; /* for messages */
    char *text;       /* for free() */
    char *rest;
    size_t number; /* of the line that was given last */
} text_lines;

/* Reads a whole file, or standard input for "-". Even after a failure, the caller frees the text. */
ceria_status read_lines(text_lines *lines, const char *path, ceria_error *error);

/* The most lines that are still to come. */
size_t count_lines(const text_lines *lines);

/* Gives the next line that is not blank, trimmed, or NULL at the end. Lines end in LF, CRLF or CR, and may
 * begin with a byte order mark. */
char *next_line(text_lines *lines);

/* Cuts off the first word of a trimmed line, and leaves `*line` at the next. Gives "" if there is none. */
char *next_word(char **line);

/* Removes the spaces and tabs at both ends. */
char *trim(char *text);

/* Makes an error that names the file and the line that was given last. */
ceria_status report_line(const text_lines *lines, ceria_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
