/* The line filters and the wavelet transforms, against python-dtcwt's results. */
#include "families.h"
#include "files/formats.h"

#include <ceria/wavelet.h>
#include <stdlib.h>
#include <string.h>

static ceria_view wrap_input(reference_case *c, case_array array) {
    return ceria_wrap_const(c->scheduler, array.data, array.bytes);
}

static void filter_lines(reference_case *c, const ceria_task *task) {
    const bool has_two = task != &ceria_colfilter;
    case_array in = case_input(c, "in", "f4");
    const case_array ha = case_input(c, has_two ? "ha" : "h", "f4"),
                     hb = has_two ? case_input(c, "hb", "f4") : ha;
    if (in.axes < 1 || in.axes > CERIA_MAX_RANK)
        case_fail(c, "the input has %zu axes", in.axes);
    ceria_lines lines = {.taps = ha.count};
    for (size_t axis = 0; axis < in.axes; axis++)
        lines.shape[axis] = in.shape[axis];
    const size_t n = in.shape[0];
    in.shape[0] = task == &ceria_coldfilt ? n / 2 : has_two ? 2 * n : n + 1 - ha.count % 2;
    const case_array out = case_result(c, "f4", in.axes, in.shape);

    const ceria_view views[] = {wrap_input(c, in), wrap_input(c, ha),
                                has_two ? wrap_input(c, hb) : (ceria_view){0},
                                ceria_wrap(c->scheduler, out.data, out.bytes)};
    ceria_status status =
        ceria_filter_lines(c->scheduler, task, &lines, views[0], views[1], views[2], views[3], &c->error);
    if (status == CERIA_OK)
        status = ceria_wait_all(c->scheduler, &c->error);
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        ceria_free(c->scheduler, views[i]);
    case_ok(c, status);
    case_expect(c, out, "out");
}

static void colfilter(reference_case *c) {
    filter_lines(c, &ceria_colfilter);
}

static void coldfilt(reference_case *c) {
    filter_lines(c, &ceria_coldfilt);
}

static void colifilt(reference_case *c) {
    filter_lines(c, &ceria_colifilt);
}

/* A case may end at any check, so no plan outlives the one call that needs it. */
typedef struct pyramid {
    ceria_wavelet_options options;
    size_t levels;
    case_array *parts; /* by level, in `memory` */
    char *memory;
} pyramid;

static ceria_wavelet *plan_for(reference_case *c, const pyramid *p) {
    ceria_wavelet *const plan = ceria_wavelet_plan(c->scheduler, &p->options, &c->error);
    if (!plan)
        case_ok(c, c->error.status);
    return plan;
}

static pyramid make_pyramid(reference_case *c, case_array signal) {
    pyramid p = {.options = {.biort = case_text(c, "biort"), .qshift = case_text(c, "qshift")},
                 .levels = case_size(c, "levels")};
    if (signal.axes > CERIA_MAX_RANK || p.levels > CERIA_MAX_LEVELS)
        case_fail(c, "there are %zu axes and %zu levels", signal.axes, p.levels);
    p.options.levels = p.levels ? (int)p.levels : CERIA_NO_LEVELS;
    p.options.ext_mode = case_has(c, "ext_mode") ? (unsigned)case_size(c, "ext_mode") : 0;
    memcpy(p.options.shape, signal.shape, signal.axes * sizeof *signal.shape);
    p.parts = case_memory(c, p.levels + 1, sizeof *p.parts);

    ceria_wavelet *const plan = plan_for(c, &p);
    p.memory = case_memory(c, ceria_pyramid_bytes(plan), 1);
    for (size_t level = 0; level <= p.levels; level++) {
        const ceria_pyramid_part part = ceria_pyramid_level(plan, level);
        case_array *const array = &p.parts[level];
        *array = (case_array){"result",    "f4",
                              signal.axes, .count = part.bytes / sizeof(float),
                              part.bytes,  p.memory + part.offset};
        memcpy(array->shape, part.shape, sizeof part.shape);
        if (part.subbands > 1)
            array->shape[array->axes++] = part.subbands;
        if (part.subbands > 0)
            array->shape[array->axes++] = 2;
    }
    ceria_wavelet_free(plan);
    return p;
}

static case_array run_inverse(reference_case *c, const pyramid *p, const float *gains, case_array like) {
    const case_array signal = case_result(c, "f4", like.axes, like.shape);
    ceria_wavelet *const plan = plan_for(c, p);
    const ceria_status status = ceria_wavelet_inverse(plan, p->memory, gains, signal.data, &c->error);
    ceria_wavelet_free(plan);
    case_ok(c, status);
    return signal;
}

static const char *const *subband_files(reference_case *c, size_t wanted) {
    size_t count;
    const char *const *const files = case_list(c, "hi", &count);
    if (count != wanted)
        case_fail(c, "hi names %zu files, not %zu", count, wanted);
    return files;
}

static pyramid check_forward(reference_case *c, case_array signal, size_t first_level) {
    const pyramid p = make_pyramid(c, signal);
    ceria_wavelet *const plan = plan_for(c, &p);
    const ceria_status status = ceria_wavelet_forward(plan, signal.data, p.memory, &c->error);
    ceria_wavelet_free(plan);
    case_ok(c, status);

    const double atol = case_real(c, "atol"), rtol = case_real(c, "rtol");
    const char *const *const files = subband_files(c, p.levels + 1 - first_level);
    case_expect(c, p.parts[0], "lo");
    for (size_t level = first_level; level <= p.levels; level++)
        case_compare(c, p.parts[level], case_load(c, files[level - first_level], "f4"), atol, rtol);
    case_compare(c, run_inverse(c, &p, NULL, signal), signal, atol, rtol);
    return p;
}

static void forward(reference_case *c) {
    check_forward(c, case_input(c, "in", "f4"), 1);
}

static void inverse(reference_case *c) {
    const case_array want = case_input(c, "out", "f4"), gains = case_input(c, "gain", "f4");
    const pyramid p = make_pyramid(c, want);
    const char *const *const files = subband_files(c, p.levels);
    for (size_t level = 0; level <= p.levels; level++) {
        const case_array given = level ? case_load(c, files[level - 1], "f4") : case_input(c, "lo", "f4");
        if (given.axes != p.parts[level].axes ||
            memcmp(given.shape, p.parts[level].shape, given.axes * sizeof *given.shape) != 0)
            case_fail(c, "%s does not have the planned shape", given.name);
        memcpy(p.parts[level].data, given.data, given.bytes);
    }
    if (gains.count != p.levels * (want.axes == 1 ? 1 : want.axes == 2 ? 6 : 28))
        case_fail(c, "there are %zu gains", gains.count);
    case_expect(c, run_inverse(c, &p, gains.data, want), "out");
}

static case_array read_photograph(reference_case *c) {
    picture image;
    const ceria_status status = read_picture(case_path(c, case_text(c, "image")), &image, &c->error);
    const bool is_gray = status == CERIA_OK && image.shape.channels == 1 && image.shape.sample == CERIA_U8;
    const case_array values =
        case_result(c, "f4", is_gray ? 2 : 0, (size_t[]){image.shape.height, image.shape.width});
    for (size_t i = 0; is_gray && i < values.count; i++)
        ((float *)values.data)[i] = ((const uint8_t *)image.samples)[i];
    free(image.samples);
    case_ok(c, status);
    if (!is_gray)
        case_fail(c, "the image is not 8-bit grey");
    return values;
}

static void photograph(reference_case *c) {
    const pyramid p = check_forward(c, read_photograph(c), case_size(c, "first_level"));
    const case_array energy = case_result(c, "f4", 2, (size_t[]){p.levels, 6});
    for (size_t level = 1; level <= p.levels; level++) {
        const float *const values = p.parts[level].data;
        double sums[6] = {0};
        for (size_t i = 0; i < p.parts[level].count; i++)
            sums[i / 2 % 6] += (double)values[i] * values[i];
        for (size_t subband = 0; subband < 6; subband++)
            ((float *)energy.data)[6 * (level - 1) + subband] = (float)sums[subband];
    }
    case_compare(c, energy, case_input(c, "energy", "f4"), 0, case_real(c, "energy_rtol"));
}

const case_op dtcwt_ops[] = {
    {"colfilter", colfilter}, {"coldfilt", coldfilt},  {"colifilt", colifilt}, {"forward1d", forward},
    {"forward2d", forward},   {"forward3d", forward},  {"inverse1d", inverse}, {"inverse2d", inverse},
    {"inverse3d", inverse},   {"photo2d", photograph}, {NULL, NULL},
};
