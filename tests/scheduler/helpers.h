/* Tasks and waits that the scheduler's tests share. */
#ifndef TESTS_SCHEDULER_HELPERS_H
#define TESTS_SCHEDULER_HELPERS_H

#include "support/suite.h"

#include <stdatomic.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* `call` must fail with `expected`, and fill `error` with a message that holds `words`. */
#define assert_fails(call, error, expected, words)                                                           \
    do {                                                                                                     \
        const ceria_status got = (call);                                                                     \
        ck_assert_msg(got == (expected), "%s: %s", #call, got ? (error).message : "success");                \
        ck_assert_int_eq((error).status, expected);                                                          \
        ck_assert_msg(strstr((error).message, words), "no \"%s\" in \"%s\"", words, (error).message);        \
    } while (0)

ceria_scheduler *open_with(ceria_options options);
ceria_scheduler *open_workers(unsigned workers);

/* Asserts that ceria_wait_all succeeds. */
void finish(ceria_scheduler *scheduler);

/* The number in an environment variable, if it is set. */
uint64_t setting(const char *name, uint64_t usual);

void sleep_ms(double milliseconds);
void await_count(const atomic_int *count, int at_least);

/* A job, without views, that calls a function. */
typedef ceria_status action(const ceria_call *call, void *data);
typedef struct act_params {
    action *function;
    void *data;
} act_params;
extern const ceria_task act;
#define ACT(function, data)                                                                                  \
    .task = &act, .params = &(act_params) {                                                                  \
        function, data                                                                                       \
    }

/* Actions on an atomic_int. */
action count_up;
action fail_on_purpose;

/* Holds up a job until `is_open`. Only a wait with a timeout is sure not to run it on the test's thread. */
typedef struct barrier {
    atomic_int arrivals, is_open;
} barrier;
action stand_at_barrier;

/* On uint32_t, with bodies for the CPU and devices: out = in + amount; out = value; and out += amount. */
typedef struct add_params {
    uint32_t amount;
} add_params, increase_params;
typedef struct fill_params {
    uint32_t value;
} fill_params;
extern const ceria_task add, fill, increase;

/* Fails after declaring one output. */
extern const ceria_task poison;

/* Waits for a job without running any on this thread. */
ceria_status watch(ceria_scheduler *scheduler, ceria_handle job, ceria_error *error);

#endif
