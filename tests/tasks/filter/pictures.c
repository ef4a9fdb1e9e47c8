#include "pictures.h"

#include "reference.h"
#include "support/random.h"
#include "support/suite.h"

#include <ceria/machine.h>
#include <stdlib.h>
#include <string.h>

size_t picture_bytes(const ceria_picture *picture, ceria_sample sample) {
    return picture->width * picture->height * (picture->channels ? picture->channels : 1) *
           ceria_sample_bytes(sample);
}

void *noise_picture(const ceria_picture *picture, uint64_t seed) {
    const size_t bytes = picture_bytes(picture, picture->sample);
    void *const samples = malloc(bytes);
    if (!samples)
        abort();
    if (picture->sample == CERIA_F32)
        for (size_t i = 0; i < bytes / sizeof(float); i++)
            ((float *)samples)[i] = (float)(400 * random_fraction(&seed) - 100);
    else
        for (size_t i = 0; i < bytes; i++)
            ((uint8_t *)samples)[i] = (uint8_t)random_bits(&seed);
    const size_t count = bytes / ceria_sample_bytes(picture->sample);
    for (size_t i = picture->channels - 1; picture->alpha && i < count; i += picture->channels) {
        if (picture->sample == CERIA_F32)
            ((float *)samples)[i] = ((float *)samples)[i] / 4 + 150;
        else if (picture->sample == CERIA_U16)
            ((uint16_t *)samples)[i] |= 0x8000;
        else
            ((uint8_t *)samples)[i] |= 0x80;
    }
    return samples;
}

ceria_scheduler *open_with_isa(int isa, unsigned workers) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    ceria_limit_isa(names[isa], NULL);
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(&(ceria_options){.workers = workers}, &error);
    ck_assert_msg(scheduler, "%s", error.message);
    return scheduler;
}

void *run_filter(ceria_scheduler *scheduler, const ceria_filter_options *options, const void *in) {
    ceria_error error;
    ceria_filter *const filter = ceria_filter_plan(scheduler, options, &error);
    ck_assert_msg(filter, "%s", error.message);
    const size_t out_bytes = picture_bytes(&options->picture, options->output);
    void *const out = malloc(out_bytes);
    const ceria_view from =
        ceria_wrap_const(scheduler, in, picture_bytes(&options->picture, options->picture.sample));
    const ceria_view to = ceria_wrap(scheduler, out, out_bytes);
    assert_ok(ceria_filter_spawn(filter, from, to, &error), error);
    ceria_filter_free(filter);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ceria_free(scheduler, from);
    ceria_free(scheduler, to);
    return out;
}

void check_filter(ceria_scheduler *scheduler, const ceria_filter_options *options, uint64_t seed) {
    void *const in = noise_picture(&options->picture, seed), *const out = run_filter(scheduler, options, in);
    assert_matches_reference(options, in, out);
    free(in);
    free(out);
}

void assert_names(const ceria_error *error, ceria_status status, const char *cause) {
    ck_assert_msg(error->status == status && strstr(error->message, cause), "expected \"%s\" in: %s", cause,
                  error->message);
}
