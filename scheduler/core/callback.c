#include "callback.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

struct ceria__completion {
    ceria__completion *next;
    ceria_callback *done;
    void *data;
    ceria_handle job;
    ceria_status status;
    char *message; /* NULL after a success, or if there was no memory for it */
};

struct ceria__loop {
    uv_async_t async; /* keeps the loop alive while completions are due */
    pthread_t thread;
    atomic_size_t due; /* spawners add, and the loop's thread subtracts */
    _Atomic(ceria__completion *)
        posted;               /* newest first; workers push, and the loop's thread takes the whole list */
    ceria__completion *taken; /* oldest first; only the loop's thread uses it */
};

static ceria_handle handle_of(const ceria__job *job) {
    return (ceria_handle){ceria__job_id(job), job->scope->owner};
}

void ceria__call_back(ceria__worker *worker, ceria__job *job, const ceria_error *outcome) {
    const ceria__extras *const extras = ceria__job_extras(job);
    ceria__frame frame = ceria__callback_frame(worker, job);
    ceria__innermost = &frame;
    extras->done(handle_of(job), outcome, extras->done_data);
    ceria__innermost = frame.outer;
}

static void keep_alive_if_due(ceria__loop *loop) {
    if (atomic_load(&loop->due))
        uv_ref((uv_handle_t *)&loop->async);
    else
        uv_unref((uv_handle_t *)&loop->async);
}

/* A callback may close the scheduler, which delivers the rest from within it. */
static void deliver(uv_async_t *async) {
    ceria__loop *const loop = async->data;
    ceria__completion **tail = &loop->taken;
    while (*tail)
        tail = &(*tail)->next;
    for (ceria__completion *completion = atomic_exchange(&loop->posted, NULL), *older; completion;
         completion = older) {
        older = completion->next;
        completion->next = *tail;
        *tail = completion;
    }
    for (ceria__completion *completion; (completion = loop->taken);) {
        loop->taken = completion->next;
        ceria_error outcome;
        const char *const fallback = completion->status ? ceria_status_text(completion->status) : "";
        ceria_set_error(&outcome, completion->status, "%s",
                        completion->message ? completion->message : fallback);
        atomic_fetch_sub(&loop->due, 1);
        completion->done(completion->job, &outcome, completion->data);
        free(completion->message);
        free(completion);
    }
    keep_alive_if_due(loop);
}

ceria__loop *ceria__open_loop(uv_loop_t *uv_loop, ceria_error *error) {
    ceria__loop *const loop = calloc(1, sizeof *loop);
    const int code = loop ? uv_async_init(uv_loop, &loop->async, deliver) : UV_ENOMEM;
    if (code != 0) {
        ceria_set_error(error, code == UV_ENOMEM ? CERIA_NO_MEMORY : CERIA_SYSTEM_ERROR,
                        "could not attach to the libuv loop: %s", uv_strerror(code));
        free(loop);
        return NULL;
    }
    loop->async.data = loop;
    loop->thread = pthread_self();
    keep_alive_if_due(loop);
    return loop;
}

static void free_loop(uv_handle_t *async) {
    free(async->data);
}

void ceria__close_loop(ceria__loop *loop) {
    deliver(&loop->async);
    uv_close((uv_handle_t *)&loop->async, free_loop);
}

static bool is_on_loop(const ceria__loop *loop) {
    return pthread_equal(pthread_self(), loop->thread);
}

/* Only the loop's thread may reference the handle. */
static void notify_loop(ceria__loop *loop) {
    if (is_on_loop(loop))
        keep_alive_if_due(loop);
    else
        uv_async_send(&loop->async);
}

ceria__completion *ceria__make_completion(ceria__loop *loop) {
    ceria__completion *const completion = malloc(sizeof *completion);
    if (completion && (atomic_fetch_add(&loop->due, 1) == 0 || is_on_loop(loop)))
        notify_loop(loop);
    return completion;
}

void ceria__drop_completion(ceria__loop *loop, ceria__completion *completion) {
    if (completion && atomic_fetch_sub(&loop->due, 1) == 1)
        notify_loop(loop);
    free(completion);
}

void ceria__fill_completion(ceria__completion *completion, const ceria__job *job,
                            const ceria_error *outcome) {
    const ceria__extras *const extras = ceria__job_extras(job);
    *completion = (ceria__completion){
        NULL,           extras->done,    extras->done_data,
        handle_of(job), outcome->status, outcome->status ? strdup(outcome->message) : NULL};
}

void ceria__post_completion(ceria__loop *loop, ceria__completion *completion) {
    completion->next = atomic_load(&loop->posted);
    while (!atomic_compare_exchange_weak(&loop->posted, &completion->next, completion))
        ;
    uv_async_send(&loop->async);
}

size_t ceria__completions_due(const ceria__loop *loop) {
    return loop ? atomic_load(&loop->due) : 0;
}
