/* Times what mirrored edges and colour cost the picture filter, on 8-bit pictures in memory.
 * Usage: costs THREADS WxH...   Prints a row of a table for each size and filter. */
#include "peers/contest.h"

#include <ceria/filter.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { WRAPPED, MIRRORED, COLOUR, CONTENDERS };

static const struct {
    const char *name;
    ceria_filter_options options;
} filters[] = {
    {"ideal high-pass", {.cutoff = 0.125}},
    {"Butterworth high-pass", {.shape = CERIA_BUTTERWORTH, .cutoff = 0.125}},
    {"blur, sigma 3", {.band = CERIA_LOW_PASS, .sigma = 3}},
    {"blur, sigma 10", {.band = CERIA_LOW_PASS, .sigma = 10}},
};

typedef struct filtering {
    ceria_filter *filter;
    const uint8_t *in;
    uint8_t *out;
} filtering;

static void run_filter(const void *context) {
    const filtering *const job = context;
    ceria_error error;
    if (ceria_filter_run(job->filter, job->in, job->out, &error) != CERIA_OK)
        errx(1, "%s", error.message);
}

static void time_filter(ceria_scheduler *scheduler, size_t number, ceria_picture picture, filtering job) {
    filtering jobs[CONTENDERS];
    contender sides[CONTENDERS];
    for (size_t i = 0; i < CONTENDERS; i++) {
        ceria_filter_options options = filters[number].options;
        options.picture = picture;
        options.picture.channels = i == COLOUR ? 3 : 1;
        options.edges = i == WRAPPED ? CERIA_EDGES_WRAP : CERIA_EDGES_MIRROR;
        ceria_error error;
        jobs[i] = job;
        jobs[i].filter = ceria_filter_plan(scheduler, &options, &error);
        if (!jobs[i].filter)
            errx(1, "%s", error.message);
        sides[i] = (contender){.run = run_filter, .context = &jobs[i]};
    }
    time_contenders(sides, CONTENDERS, THOROUGH);
    const double wrapped = sides[WRAPPED].milliseconds, mirrored = sides[MIRRORED].milliseconds;
    printf("| %zux%zu | %s | %.3g | %.3g | %.2f | %.3g | %.2f |\n", picture.width, picture.height,
           filters[number].name, wrapped, mirrored, mirrored / wrapped, sides[COLOUR].milliseconds,
           sides[COLOUR].milliseconds / mirrored);
    fflush(stdout);
    for (size_t i = 0; i < CONTENDERS; i++)
        ceria_filter_free(jobs[i].filter);
}

static void time_size(ceria_scheduler *scheduler, const char *size) {
    char *rest;
    ceria_picture picture = {.width = strtoul(size, &rest, 10)};
    picture.height = *rest == 'x' ? strtoul(rest + 1, &rest, 10) : 0;
    const size_t bytes = 3 * picture.width * picture.height;
    if (*rest || !bytes)
        errx(2, "cannot make a picture of size %s", size);
    uint8_t *const in = allocate_huge(bytes), *const out = allocate_huge(bytes);
    for (size_t i = 0; i < bytes; i++)
        in[i] = (uint8_t)random();
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
        time_filter(scheduler, i, picture, (filtering){.in = in, .out = out});
    free(in);
    free(out);
}

int main(int argc, char **argv) {
    const int threads = argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (threads < 1)
        errx(2, "usage: costs THREADS WxH...");
    ceria_scheduler *const scheduler = open_workers(threads);
    puts("| size | filter | wrapped | mirrored | ratio | three colours | ratio "
         "|\n|---|---|--:|--:|--:|--:|--:|");
    for (int size = 2; size < argc; size++)
        time_size(scheduler, argv[size]);
    ceria_close(scheduler);
    return 0;
}
