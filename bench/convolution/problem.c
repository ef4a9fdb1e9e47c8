#include "problem.h"

#include "peers/contest.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

static bool take_shape(const char **text, size_t *shape) {
    char *end;
    shape[Y] = 1;
    shape[X] = strtoul(*text, &end, 10);
    if (*end == 'x') {
        shape[Y] = shape[X];
        shape[X] = strtoul(end + 1, &end, 10);
    }
    *text = end;
    return shape[Y] && shape[X];
}

static bool take_word(const char **text, const char *word) {
    const bool is_there = strncmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* Weights between 0 and 2 / count keep 8-bit results in range. */
static real *make_weights(size_t count, bool is_symmetric, unsigned short *state) {
    real *const weights = allocate_huge(count * sizeof *weights);
    for (size_t i = 0; i < count; i++)
        weights[i] = is_symmetric && 2 * i >= count ? weights[count - 1 - i]
                                                    : (real)(2 * erand48(state) / (double)count);
    return weights;
}

problem make_problem(const char *name) {
    problem work = {.name = name};
    const char *text = name;
    const bool has_shapes =
        take_shape(&text, work.shape) && take_word(&text, ",") && take_shape(&text, work.taps);
    const bool is_separable = take_word(&text, ":separable"), is_symmetric = take_word(&text, ":symmetric");
    work.channels = take_word(&text, ":rgb") ? 3 : 1;
    work.is_8_bit = take_word(&text, ":u8");
    if (!has_shapes || strcmp(text, sizeof(real) == sizeof(double) ? ":double" : "") != 0)
        errx(2, "'%s' is not a case", name);

    unsigned short state[3] = {1, 2, 3};
    const size_t taps = work.taps[Y] * work.taps[X];
    work.kernel = make_weights(taps, is_symmetric, state);
    for (size_t axis = 0; is_separable && axis < AXES; axis++)
        work.factors[axis] = make_weights(work.taps[axis], is_symmetric, state);
    for (size_t i = 0; is_separable && i < taps; i++)
        work.kernel[i] = work.factors[Y][i / work.taps[X]] * work.factors[X][i % work.taps[X]];

    work.count = work.shape[Y] * work.shape[X] * work.channels;
    work.bytes = work.count * (work.is_8_bit ? 1 : sizeof(real));
    work.in = allocate_huge(work.bytes + taps * sizeof(real));
    for (size_t i = 0; i < work.count; i++) {
        if (work.is_8_bit)
            ((unsigned char *)work.in)[i] = (unsigned char)(256 * erand48(state));
        else
            ((real *)work.in)[i] = (real)(erand48(state) - 0.5);
    }
    return work;
}

void *allocate_output(size_t bytes) {
    enum { HALF_PAGE = 2048 };
    return (char *)allocate_huge(bytes + HALF_PAGE) + HALF_PAGE;
}
