/* Every kind of plan behind one interface, for the conformance test. */
#ifndef TESTS_FAMILIES_H
#define TESTS_FAMILIES_H

#include <ceria.h>

/* No plan here reads or writes more bytes than this. Its input is floats. */
enum { FAMILY_BYTES = 2 << 20 };

/* A small plan is for a few microseconds of work, and a large one is shared among workers. */
typedef struct plan_request {
    ceria_scheduler *scheduler;
    bool is_large;
    const char *device;
} plan_request;

typedef struct plan_family {
    const char *name;

    /* Overwrites whatever it gave the library before it returns. */
    void *(*plan)(plan_request request, ceria_error *error);
    ceria_status (*spawn)(const void *plan, bool is_large, ceria_view in, ceria_view out, ceria_error *error);
    ceria_status (*run)(const void *plan, bool is_large, const void *in, void *out, ceria_error *error);
    void (*free)(void *plan);
} plan_family;

extern const plan_family plan_families[];
extern const int plan_family_count;

#endif
