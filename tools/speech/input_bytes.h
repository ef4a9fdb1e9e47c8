/* A file or a pipe, as bytes that a decoder may move about in. A pipe keeps its start until it is told that
 * the header has been read. */
#ifndef TOOLS_SPEECH_INPUT_BYTES_H
#define TOOLS_SPEECH_INPUT_BYTES_H

#include <ceria/status.h>
#include <sndfile.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ENDLESS_INPUT ((int64_t)1 << 60)

typedef struct input_bytes {
    int descriptor;
    int failure; /* the errno of a read, after which there are no more bytes */
    bool is_pipe, keeps_all;
    int64_t history; /* bytes before the position that a pipe keeps even so */

    /* From the start of the file. Positions that are given or asked for count from `origin`. */
    int64_t origin, position, end;

    /* A pipe's bytes from `held_from` on. */
    char *held;
    size_t held_bytes, capacity;
    int64_t held_from;
} input_bytes;

/* Takes over a descriptor, or reports errno if that is -1. It must be closed even after a failure. */
ceria_status open_input(input_bytes *input, int descriptor, ceria_error *error);
void close_input(input_bytes *input);

/* Gives fewer only at the end. */
size_t take_input(input_bytes *input, void *bytes, size_t count);

/* Waits for `least` bytes or the end, and says how many can be taken without waiting. */
size_t await_input(input_bytes *input, size_t least);

bool seek_input(input_bytes *input, int64_t position);

/* Copies bytes without moving. Gives fewer at the end, and none from where a pipe cannot go. */
size_t peek_input(input_bytes *input, int64_t position, void *bytes, size_t count);

/* A number of up to 8 bytes. Those that the input lacks count as 0. */
uint64_t peek_number(input_bytes *input, int64_t position, size_t count, bool is_big_endian);

bool has_text(input_bytes *input, int64_t position, const char *text);
bool has_byte(input_bytes *input, int64_t position);

/* Reads the rest of a pipe, so that its writer can finish. */
void drain_input(input_bytes *input);

/* Turns a pipe that has kept all into a temporary file. */
ceria_status spool_input(input_bytes *input, ceria_error *error);

#endif
