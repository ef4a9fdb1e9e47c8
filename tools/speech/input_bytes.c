#include "speech/input_bytes.h"

#include "files/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20, MOST_HEADER_BYTES = 16 << 20 };

ceria_status open_input(input_bytes *input, int descriptor, ceria_error *error) {
    *input = (input_bytes){.descriptor = descriptor, .keeps_all = true};
    struct stat file;
    if (input->descriptor < 0 || fstat(input->descriptor, &file) != 0)
        return report_errno(error);
    if (S_ISCHR(file.st_mode) && isatty(input->descriptor))
        return ceria_set_error(error, CERIA_INVALID,
                               "this is a terminal; take the sound from a file or a pipe");
    input->is_pipe = !S_ISREG(file.st_mode);
    input->origin = input->position = input->is_pipe ? 0 : lseek(input->descriptor, 0, SEEK_CUR);
    input->end = input->is_pipe ? ENDLESS_INPUT : file.st_size;
    if (S_ISFIFO(file.st_mode) && fcntl(input->descriptor, F_GETPIPE_SZ) < PIPE_BYTES)
        fcntl(input->descriptor, F_SETPIPE_SZ, PIPE_BYTES); /* a fast writer then gives larger pieces */
    return CERIA_OK;
}

void close_input(input_bytes *input) {
    if (input->descriptor >= 0)
        close(input->descriptor);
    free(input->held);
    *input = (input_bytes){.descriptor = -1};
}

static size_t read_some(input_bytes *input, void *bytes, size_t room, int64_t from) {
    while (!input->failure) {
        const ssize_t count = input->is_pipe ? read(input->descriptor, bytes, room)
                                             : pread(input->descriptor, bytes, room, from);
        if (count >= 0)
            return (size_t)count;
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = input->descriptor, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            input->failure = errno;
    }
    return 0;
}

static int64_t held_end(const input_bytes *input) {
    return input->held_from + (int64_t)input->held_bytes;
}

static bool make_room(input_bytes *input) {
    const int64_t wanted = input->keeps_all ? input->origin : input->position - input->history;
    const int64_t used_up = (wanted < held_end(input) ? wanted : held_end(input)) - input->held_from;
    if (used_up > 0) {
        input->held_from += used_up;
        input->held_bytes -= (size_t)used_up;
        memmove(input->held, input->held + used_up, input->held_bytes);
    }
    if (input->held_bytes < input->capacity)
        return true;
    const size_t capacity = input->capacity ? 2 * input->capacity : PIPE_BYTES;
    char *const larger = capacity <= 2 * (size_t)MOST_HEADER_BYTES ? realloc(input->held, capacity) : NULL;
    if (!larger) {
        input->failure = ENOBUFS;
        return false;
    }
    input->held = larger;
    input->capacity = capacity;
    return true;
}

size_t await_input(input_bytes *input, size_t least) {
    while (input->is_pipe && held_end(input) < input->position + (int64_t)least &&
           held_end(input) < input->end) {
        const size_t count = make_room(input) ? read_some(input, input->held + input->held_bytes,
                                                          input->capacity - input->held_bytes, 0)
                                              : 0;
        input->held_bytes += count;
        if (count == 0)
            input->end = held_end(input);
    }
    const int64_t ready = (input->is_pipe ? held_end(input) : input->end) - input->position;
    return ready > 0 ? (size_t)ready : 0;
}

size_t take_input(input_bytes *input, void *bytes, size_t count) {
    size_t done = 0;
    for (size_t more = 1; done < count && more > 0; done += more, input->position += (int64_t)more) {
        more = input->is_pipe ? await_input(input, 1)
                              : read_some(input, (char *)bytes + done, count - done, input->position);
        more = more < count - done ? more : count - done;
        if (input->is_pipe && more > 0)
            memcpy((char *)bytes + done, input->held + (input->position - input->held_from), more);
    }
    return done;
}

static bool can_reach(const input_bytes *input, int64_t position) {
    if (position < 0 || position > ENDLESS_INPUT)
        return false;
    position += input->origin;
    return !input->is_pipe ||
           (position >= input->held_from && position <= held_end(input) + MOST_HEADER_BYTES);
}

bool seek_input(input_bytes *input, int64_t position) {
    if (!can_reach(input, position))
        return false;
    input->position = input->origin + position;
    return true;
}

size_t peek_input(input_bytes *input, int64_t position, void *bytes, size_t count) {
    if (!can_reach(input, position))
        return 0;
    const int64_t from = input->origin + position, former = input->position;
    if (from + (int64_t)count > former) /* waiting from further on would let a pipe drop what lies between */
        await_input(input, (size_t)(from - former) + count);
    input->position = from;
    count = take_input(input, bytes, count);
    input->position = former;
    return count;
}

uint64_t peek_number(input_bytes *input, int64_t position, size_t count, bool is_big_endian) {
    uint8_t bytes[sizeof(uint64_t)] = {0};
    peek_input(input, position, bytes, count);
    return number_in(bytes, count, is_big_endian);
}

bool has_text(input_bytes *input, int64_t position, const char *text) {
    char found[32];
    return peek_input(input, position, found, strlen(text)) == strlen(text) &&
           memcmp(found, text, strlen(text)) == 0;
}

bool has_byte(input_bytes *input, int64_t position) {
    return peek_input(input, position, &(char){0}, 1) == 1;
}

void drain_input(input_bytes *input) {
    input->keeps_all = false;
    for (size_t count; input->is_pipe && (count = await_input(input, 1));)
        input->position += (int64_t)count;
}

ceria_status spool_input(input_bytes *input, ceria_error *error) {
    FILE *const file = open_scratch_file(error);
    if (!file)
        return name_the_file(error->status, "a temporary file", error);
    seek_input(input, 0);
    input->keeps_all = false;
    bool is_written = true;
    for (size_t count; is_written && (count = await_input(input, 1)); input->position += (int64_t)count)
        is_written = fwrite(input->held + (input->position - input->held_from), 1, count, file) == count;
    const int descriptor = is_written && fflush(file) == 0 ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    const ceria_status status = descriptor < 0 ? report_errno(error) : CERIA_OK;
    fclose(file);
    const input_bytes spooled = {
        .descriptor = descriptor, .failure = input->failure, .end = input->position - input->origin};
    close_input(input);
    *input = spooled;
    return name_the_file(status, "a temporary file", error);
}
