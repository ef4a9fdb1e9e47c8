/* Counts the lines of files, as `wc -l` does. libuv reads them, so no worker waits for the disk: each reading
 * job detaches, and the loop completes it. The counting job after it is ordered by its view as usual. */
#include <ceria.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

enum { MOST_FILES = 1000, MOST_READ_BYTES = 1 << 20 };

typedef struct file {
    const char *path;
    int descriptor;
    size_t size, lines;
    char *bytes;
    size_t bytes_read;
    ceria_token *token;
    uv_fs_t request;
    struct file *next;
} file;

/* Only the loop's thread may start a read, so bodies leave their files in this list and wake it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static file *to_read;
static uv_async_t wake_up;

static int files_left, exit_status;

CERIA_TASK(read_file, (DETACHES, OUT(char, bytes), PARAM(file *, self)), {
    self->token = ceria_detach(call);
    if (!self->token)
        return call->error->status;
    self->bytes = bytes;
    pthread_mutex_lock(&mutex);
    self->next = to_read;
    to_read = self;
    pthread_mutex_unlock(&mutex);
    uv_async_send(&wake_up);
    return CERIA_OK;
});

CERIA_TASK(count_lines, (IN(char, bytes), PARAM(file *, self)), {
    size_t lines = 0;
    for (size_t i = 0; i < self->size; i++)
        lines += bytes[i] == '\n';
    self->lines = lines;
    return CERIA_OK;
});

static void on_read(uv_fs_t *request);

static void read_more(file *self) {
    const size_t left = self->size - self->bytes_read;
    if (left == 0) {
        ceria_complete(self->token, CERIA_OK, NULL);
        return;
    }
    const uv_buf_t part = uv_buf_init(self->bytes + self->bytes_read,
                                      left < MOST_READ_BYTES ? (unsigned)left : MOST_READ_BYTES);
    self->request.data = self;
    const int code = uv_fs_read(wake_up.loop, &self->request, self->descriptor, &part, 1,
                                (int64_t)self->bytes_read, on_read);
    if (code < 0)
        ceria_complete(self->token, CERIA_SYSTEM_ERROR, uv_strerror(code));
}

static void on_read(uv_fs_t *request) {
    file *const self = request->data;
    const ssize_t result = request->result;
    uv_fs_req_cleanup(request);
    if (result <= 0) {
        ceria_complete(self->token, CERIA_SYSTEM_ERROR, uv_strerror(result < 0 ? (int)result : UV_EOF));
        return;
    }
    self->bytes_read += (size_t)result;
    read_more(self);
}

static void on_wake_up(uv_async_t *handle) {
    (void)handle;
    pthread_mutex_lock(&mutex);
    file *const first = to_read;
    to_read = NULL;
    pthread_mutex_unlock(&mutex);
    for (file *self = first; self; self = self->next)
        read_more(self);
}

static void on_counted(ceria_handle job, const ceria_error *outcome, void *data) {
    (void)job;
    const file *const self = data;
    close(self->descriptor);
    if (outcome->status == CERIA_OK) {
        printf("%zu %s\n", self->lines, self->path);
    } else {
        warnx("%s: %s", self->path, outcome->message);
        exit_status = 1;
    }
    if (--files_left == 0)
        uv_close((uv_handle_t *)&wake_up, NULL);
}

static void spawn_jobs(ceria_scheduler *scheduler, file *self) {
    struct stat facts;
    self->descriptor = open(self->path, O_RDONLY | O_NONBLOCK);
    if (self->descriptor < 0 || fstat(self->descriptor, &facts) != 0)
        err(1, "%s", self->path);
    if (!S_ISREG(facts.st_mode))
        errx(1, "%s: not a regular file", self->path);
    self->size = (size_t)facts.st_size;

    /* One byte more, because an empty view would not order the two jobs. */
    const ceria_view bytes = ceria_alloc(scheduler, self->size + 1);
    const ceria_job reading = {.task = &read_file, .out = {bytes}, .params = &(read_file_params){self}};
    const ceria_job counting = {.task = &count_lines,
                                .in = {bytes},
                                .params = &(count_lines_params){self},
                                .done = on_counted,
                                .done_data = self};

    /* This thread must never wait for room, because only it can complete a read. */
    ceria_error error;
    if (ceria_try_spawn(scheduler, &reading, NULL, &error) != CERIA_OK ||
        ceria_try_spawn(scheduler, &counting, NULL, &error) != CERIA_OK)
        errx(1, "%s: %s", self->path, error.message);
    ceria_free(scheduler, bytes);
}

int main(int argc, char **argv) {
    static file files[MOST_FILES];
    files_left = argc - 1;
    if (files_left < 1 || files_left > MOST_FILES) {
        fprintf(stderr, "Usage: read-files FILE...  (at most %d)\n", MOST_FILES);
        return 2;
    }
    uv_loop_t *const loop = uv_default_loop();
    if (!loop || uv_async_init(loop, &wake_up, on_wake_up) != 0)
        errx(1, "libuv did not start");
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(&(ceria_options){.loop = loop}, &error);
    if (!scheduler)
        errx(1, "%s", error.message);

    for (int i = 1; i < argc; i++) {
        files[i - 1].path = argv[i];
        spawn_jobs(scheduler, &files[i - 1]);
    }
    uv_run(loop, UV_RUN_DEFAULT); /* until the last file has been counted */

    ceria_close(scheduler);
    uv_run(loop, UV_RUN_DEFAULT); /* lets the scheduler's handle close */
    return uv_loop_close(loop) != 0 ? 1 : exit_status;
}
