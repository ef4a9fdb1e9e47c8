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
static const int64_t ENDLESS = (int64_t)1 << 60;

ceria_status open_input(input_bytes *input, const char *path, ceria_error *error) {
    *input = (input_bytes){.descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                                : open(path, O_RDONLY | O_CLOEXEC),
                           .keeps_all = true};
    struct stat file;
    if (input->descriptor < 0 || fstat(input->descriptor, &file) != 0)
        return report_errno(error);
    if (isatty(input->descriptor))
        return ceria_set_error(error, CERIA_INVALID,
                               "this is a terminal; take the sound from a file or a pipe");
    input->is_pipe = !S_ISREG(file.st_mode);
    input->origin = input->position = input->is_pipe ? 0 : lseek(input->descriptor, 0, SEEK_CUR);
    input->end = input->is_pipe ? ENDLESS : file.st_size;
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

static size_t read_some(input_bytes *input, void *bytes, size_t room) {
    while (!input->failure) {
        const ssize_t count = input->is_pipe ? read(input->descriptor, bytes, room)
                                             : pread(input->descriptor, bytes, room, input->position);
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
    const int64_t used_up =
        (input->position < held_end(input) ? input->position : held_end(input)) - input->held_from;
    if (!input->keeps_all && used_up > 0) {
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
                                                          input->capacity - input->held_bytes)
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
        more = input->is_pipe ? await_input(input, 1) : read_some(input, (char *)bytes + done, count - done);
        more = more < count - done ? more : count - done;
        if (input->is_pipe && more > 0)
            memcpy((char *)bytes + done, input->held + (input->position - input->held_from), more);
    }
    return done;
}

bool seek_input(input_bytes *input, int64_t position) {
    if (position < 0 || position > ENDLESS)
        return false;
    position += input->origin;
    if (input->is_pipe && (position < input->held_from || position > held_end(input) + MOST_HEADER_BYTES))
        return false;
    input->position = position;
    return true;
}

static sf_count_t tell_length(void *data) {
    const input_bytes *const input = data;
    return input->end - input->origin;
}

static sf_count_t tell_position(void *data) {
    const input_bytes *const input = data;
    return input->position - input->origin;
}

static sf_count_t move_to(sf_count_t offset, int whence, void *input) {
    const sf_count_t from = whence == SEEK_SET   ? 0
                            : whence == SEEK_CUR ? tell_position(input)
                                                 : tell_length(input);
    return offset <= ENDLESS && seek_input(input, from + offset) ? tell_position(input) : -1;
}

static sf_count_t take(void *bytes, sf_count_t count, void *input) {
    return count > 0 ? (sf_count_t)take_input(input, bytes, (size_t)count) : 0;
}

SF_VIRTUAL_IO input_functions = {
    .get_filelen = tell_length, .seek = move_to, .read = take, .tell = tell_position};
