/* 32 requests that each take 10 ms to be answered, and are then digested for about 2 ms, on 2 threads. A
 * thread that sleeps stands for the I/O. Compares ceria_detach with OpenMP's `detach` clause, and with a body
 * that blocks. */
#include "measure.h"

#include <ceria.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { REQUESTS = 32, THREADS = 2, LATENCY_MICROSECONDS = 10000, DIGEST_STEPS = 1000000 };

typedef struct request {
    pthread_t thread;
    ceria_token *token;
    omp_event_handle_t event;
    uint64_t *reply;
} request;

static request requests[REQUESTS];
static uint64_t replies[REQUESTS], expected[REQUESTS];
static ceria_scheduler *scheduler;

static __attribute__((noinline)) uint64_t digest(uint64_t value) {
    for (int i = 0; i < DIGEST_STEPS; i++)
        value = (value ^ value >> 7) * 6364136223846793005U + 1;
    return value;
}

static void fetch(const request *self) {
    usleep(LATENCY_MICROSECONDS);
    *self->reply = (uint64_t)(self - requests) + 1;
}

static void *answer(void *data) {
    const request *const self = data;
    fetch(self);
    if (self->token)
        ceria_complete(self->token, CERIA_OK, NULL);
    else
        omp_fulfill_event(self->event);
    return NULL;
}

static void send_request(request *self) {
    if (pthread_create(&self->thread, NULL, answer, self) != 0)
        give_up("a thread did not start");
}

static void conclude(bool has_threads) {
    for (size_t i = 0; i < REQUESTS; i++) {
        if (has_threads)
            pthread_join(requests[i].thread, NULL);
        if (replies[i] != expected[i])
            give_up("a reply is wrong");
        replies[i] = 0;
    }
}

CERIA_TASK(fetch_detached, (DETACHES, OUT(uint64_t, reply), PARAM(request *, self)), {
    self->token = ceria_detach(call);
    if (!self->token)
        return call->error->status;
    send_request(self);
    return CERIA_OK;
});

CERIA_TASK(fetch_blocking, (OUT(uint64_t, reply), PARAM(request *, self)), {
    fetch(self);
    return CERIA_OK;
});

CERIA_TASK(digest_reply, (OUT(uint64_t, reply)), {
    *reply = digest(*reply);
    return CERIA_OK;
});

static void run_on_ceria(const ceria_task *fetching) {
    const ceria_view all = ceria_wrap(scheduler, replies, sizeof replies);
    for (size_t i = 0; i < REQUESTS; i++) {
        const ceria_view reply = ceria_slice(all, i * sizeof *replies, sizeof *replies);
        ceria_spawn(scheduler,
                    &(ceria_job){.task = fetching, .out = {reply}, .params = &(request *){&requests[i]}});
        ceria_spawn(scheduler, &(ceria_job){.task = &digest_reply, .out = {reply}});
    }
    ceria_free(scheduler, all);
    ceria_error error;
    if (ceria_wait_all(scheduler, &error) != CERIA_OK)
        give_up(error.message);
    conclude(fetching == &fetch_detached);
}

static void run_detached(void) {
    run_on_ceria(&fetch_detached);
}

static void run_blocking(void) {
    run_on_ceria(&fetch_blocking);
}

static void run_on_openmp(void) {
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    {
        for (size_t i = 0; i < REQUESTS; i++) {
            omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : replies[i])
            {
                requests[i].token = NULL;
                requests[i].event = event;
                send_request(&requests[i]);
            }
#pragma omp task depend(inout : replies[i])
            replies[i] = digest(replies[i]);
        }
#pragma omp taskwait
    }
    conclude(true);
}

int main(void) {
    for (size_t i = 0; i < REQUESTS; i++) {
        requests[i].reply = &replies[i];
        expected[i] = digest(i + 1);
    }
    ceria_error error;
    scheduler = ceria_open(&(ceria_options){.workers = THREADS}, &error);
    if (!scheduler)
        give_up(error.message);
    printf("ceria_detach      %6.1f ms\n", 1e3 * median_seconds(run_detached, NULL));
    printf("a body that waits %6.1f ms\n", 1e3 * median_seconds(run_blocking, NULL));
    ceria_close(scheduler);
    printf("OpenMP's detach   %6.1f ms\n", 1e3 * median_seconds(run_on_openmp, NULL));
    return 0;
}
