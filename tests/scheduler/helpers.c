#include "helpers.h"

#include <stdlib.h>
#include <time.h>

ceria_scheduler *open_with(ceria_options options) {
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(&options, &error);
    ck_assert_msg(scheduler, "%s", error.message);
    return scheduler;
}

ceria_scheduler *open_workers(unsigned workers) {
    return open_with((ceria_options){.workers = workers});
}

void finish(ceria_scheduler *scheduler) {
    ceria_error error;
    assert_ok(ceria_wait_all(scheduler, &error), error);
}

void sleep_ms(double milliseconds) {
    const long long nanoseconds = (long long)(milliseconds * 1e6);
    nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
}

void await_count(const atomic_int *count, int at_least) {
    while (*count < at_least)
        sleep_ms(0.1);
}

static ceria_status run_act(const ceria_call *call) {
    const act_params *const params = call->params;
    return params->function(call, params->data);
}

const ceria_task act = {.name = "act", .params_size = sizeof(act_params), .run = run_act};

ceria_status count_up(const ceria_call *call, void *data) {
    (void)call;
    ++*(atomic_int *)data;
    return CERIA_OK;
}

ceria_status fail_on_purpose(const ceria_call *call, void *data) {
    (void)data;
    return ceria_set_error(call->error, CERIA_FAILED, "on purpose");
}

ceria_status stand_at_barrier(const ceria_call *call, void *data) {
    (void)call;
    barrier *const line = data;
    line->arrivals++;
    await_count(&line->is_open, 1);
    return CERIA_OK;
}

CERIA_EXPORT_KERNEL(add, "add",
                    (IN(uint32_t, in, OWN_ELEMENT), OUT(uint32_t, out, OWN_ELEMENT, IN_PLACE),
                     PARAM(uint32_t, amount)),
                    { out[y * out_pitch + x] = in[y * in_pitch + x] + amount; });

CERIA_EXPORT_KERNEL(fill, "fill", (OUT(uint32_t, out, OWN_ELEMENT, OVERWRITES), PARAM(uint32_t, value)),
                    { out[y * out_pitch + x] = value; });

CERIA_EXPORT_KERNEL(increase, "increase", (OUT(uint32_t, out, OWN_ELEMENT), PARAM(uint32_t, amount)),
                    { out[y * out_pitch + x] += amount; });

static ceria_status run_poison(const ceria_call *call) {
    return fail_on_purpose(call, NULL);
}

static const ceria_arg poison_args[] = {{.role = CERIA_OUTPUT, .name = "out", .size = 1}};
const ceria_task poison = {.name = "poison", .args = poison_args, .arg_count = 1, .run = run_poison};

ceria_status watch(ceria_scheduler *scheduler, ceria_handle job, ceria_error *error) {
    return ceria_wait_timeout(scheduler, job, 1e6, error);
}

uint64_t setting(const char *name, uint64_t usual) {
    const char *const text = getenv(name);
    return text ? strtoull(text, NULL, 10) : usual;
}
