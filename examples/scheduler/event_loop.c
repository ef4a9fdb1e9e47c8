/* A libuv program whose timer keeps ticking while every worker counts primes. The loop's thread never
 * blocks: each job's end comes to it as a callback, which spawns the next. */
#include "arguments.h"

#include <ceria.h>
#include <stdio.h>
#include <uv.h>

enum { BLOCK = 1 << 17, TICK_MS = 100 };

/* clang-format off */

CERIA_KERNEL(test_primes, (OUT(uint8_t, is_prime, OVERWRITES), PARAM(uint64_t, first)), {
    const uint64_t number = first + x;
    uint64_t divisor = 2;
    while (divisor * divisor <= number && number % divisor != 0)
        divisor++;
    is_prime[x] = number >= 2 && divisor * divisor > number;
});

/* clang-format on */

/* Only the loop's thread touches this. */
typedef struct search {
    ceria_scheduler *scheduler;
    ceria_view flags;
    size_t tested, primes, ticks_left;
} search;

static ceria_callback on_block;

static void spawn_block(search *self) {
    const ceria_job job = {.task = &test_primes,
                           .out = {self->flags},
                           .params = &(test_primes_params){self->tested},
                           .range = {BLOCK},
                           .done = on_block,
                           .done_data = self};
    ceria_error error;
    if (ceria_try_spawn(self->scheduler, &job, NULL, &error) !=
        CERIA_OK) /* ceria_spawn might run the job here */
        errx(1, "%s", error.message);
}

static void on_block(ceria_handle job, const ceria_error *outcome, void *data) {
    (void)job;
    search *const self = data;
    ceria_error error = *outcome;
    const uint8_t *const is_prime =
        error.status == CERIA_OK ? ceria_acquire(self->scheduler, self->flags, &error) : NULL;
    if (!is_prime)
        errx(1, "%s", error.message);
    for (size_t i = 0; i < BLOCK; i++)
        self->primes += is_prime[i];
    self->tested += BLOCK;
    if (self->ticks_left > 0)
        spawn_block(self);
}

static void on_tick(uv_timer_t *timer) {
    search *const self = timer->data;
    printf("tick: %zu primes below %zu\n", self->primes, self->tested);
    if (--self->ticks_left == 0)
        uv_close((uv_handle_t *)timer, NULL);
}

int main(int argc, char **argv) {
    search self = {.ticks_left = count_argument(argc, argv, 1, 10, 1000000, "event-loop [TICKS]")};
    uv_loop_t *const loop = uv_default_loop();
    if (!loop)
        errx(1, "libuv did not start");
    ceria_error error;
    self.scheduler = ceria_open(&(ceria_options){.loop = loop}, &error);
    if (!self.scheduler)
        errx(1, "%s", error.message);
    self.flags = ceria_alloc(self.scheduler, BLOCK);

    uv_timer_t timer = {.data = &self};
    uv_timer_init(loop, &timer);
    uv_timer_start(&timer, on_tick, TICK_MS, TICK_MS);
    spawn_block(&self);
    uv_run(loop, UV_RUN_DEFAULT); /* until the timer has closed and the last callback has come */
    printf("done: %zu primes below %zu\n", self.primes, self.tested);

    ceria_close(self.scheduler);
    uv_run(loop, UV_RUN_DEFAULT); /* lets the scheduler's handle close */
    return uv_loop_close(loop) != 0;
}
