#include "command/progress.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

enum { TICK_NS = 500 * 1000 * 1000 };

/* The main thread may be inside one long call, so a thread of its own keeps the line's clock going. */
static struct {
    enum { UNSTARTED, SHOWING, SILENT } state; /* written by the main thread, under the lock once SHOWING */
    char activity[64];                         /* likewise */
    uv_thread_t thread;
    uv_mutex_t lock;
    uv_cond_t ended;
} line;

static void draw_until_ended(void *unused) {
    (void)unused;
    const uint64_t start = uv_hrtime();
    bool has_drawn = false;
    uv_mutex_lock(&line.lock);
    while (line.state == SHOWING)
        if (uv_cond_timedwait(&line.ended, &line.lock, TICK_NS) == UV_ETIMEDOUT) {
            fprintf(stderr, "\r%s (%.1f s)\033[K", line.activity, (double)(uv_hrtime() - start) * 1e-9);
            has_drawn = true;
        }
    uv_mutex_unlock(&line.lock);
    if (has_drawn)
        fputs("\r\033[K", stderr);
}

static void start_drawing(void) {
    line.state = SHOWING;
    if (!isatty(STDERR_FILENO) || uv_mutex_init(&line.lock) != 0 || uv_cond_init(&line.ended) != 0 ||
        uv_thread_create(&line.thread, draw_until_ended, NULL) != 0)
        line.state = SILENT;
}

void show_progress(const char *format, ...) {
    if (line.state == UNSTARTED)
        start_drawing();
    if (line.state != SHOWING)
        return;
    va_list arguments;
    va_start(arguments, format);
    uv_mutex_lock(&line.lock);
    vsnprintf(line.activity, sizeof line.activity, format, arguments);
    uv_mutex_unlock(&line.lock);
    va_end(arguments);
}

void print_beside_progress(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    if (line.state == SHOWING)
        fputs("\r\033[K", stderr);
    vfprintf(stderr, format, arguments);
    funlockfile(stderr);
    va_end(arguments);
}

void end_progress(void) {
    if (line.state != SHOWING)
        return;
    uv_mutex_lock(&line.lock);
    line.state = SILENT;
    uv_cond_signal(&line.ended);
    uv_mutex_unlock(&line.lock);
    uv_thread_join(&line.thread);
}
