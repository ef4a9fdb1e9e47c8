#include "fft/many.h"

#include "command/batch.h"
#include "command/run.h"
#include "fft/kernel_file.h"
#include "fft/preparing.h"
#include "files/bytes.h"

#include <stdlib.h>
#include <string.h>

/* A folder of photographs has few sizes. Uses of one plan run in turn, so pictures take turns at two, and a
 * worker has other work while the last chunk of a pass ends. That is not worth the memory for large ones. */
enum { KEPT_PLANS = 4, LARGE_SAMPLES = 8 << 20 };

typedef struct pictures {
    picture input, result;
} pictures;

typedef struct plan_store {
    picture kernel;
    size_t uses;
    struct kept_plan {
        ceria_filter_options options;
        size_t turn;
        filtering_plan *plan;
    } kept[KEPT_PLANS]; /* the last used first */
} plan_store;

static ceria_status read_one(batch_file *file, const void *settings, ceria_error *error) {
    pictures *const own = file->state;
    const picture_format *const format = find_output_format(file->output);
    const ceria_status status = read_input(settings, file->input, format, &own->input, error);
    return status ? status : make_result(settings, format, &own->input, &own->result, error);
}

static bool fits(const struct kept_plan *kept, const ceria_filter_options *wanted, size_t turn) {
    const ceria_picture *const a = &kept->options.picture, *const b = &wanted->picture;
    return kept->plan && kept->turn == turn && a->width == b->width && a->height == b->height &&
           a->channels == b->channels && a->alpha == b->alpha && a->sample == b->sample &&
           kept->options.output == wanted->output && kept->options.maxval == wanted->maxval;
}

static filtering_plan *find_plan(plan_store *store, const filtering *work, ceria_error *error) {
    const size_t turn = sample_count(work->result) < LARGE_SAMPLES ? store->uses++ % 2 : 0;
    size_t place = 0;
    while (place < KEPT_PLANS - 1 && !fits(&store->kept[place], &work->options, turn))
        place++;
    struct kept_plan found = store->kept[place];
    if (!fits(&found, &work->options, turn)) {
        free_filtering(found.plan);
        found = (struct kept_plan){work->options, turn, plan_filtering(work, error)};
    }
    memmove(store->kept + 1, store->kept, place * sizeof found);
    store->kept[0] = found;
    return found.plan;
}

static ceria_status spawn_one(ceria_scheduler *scheduler, batch_file *file, const void *settings, void *plans,
                              ceria_error *error) {
    const pictures *const own = file->state;
    plan_store *const store = plans;
    filtering work = describe_filtering(scheduler, settings, &own->input, &store->kernel, &own->result);
    filtering_plan *const plan = find_plan(store, &work, error);
    if (!plan)
        return error->status;
    wrap_pictures(&work, &own->input);
    file->views[0] = work.out;
    if (work.in.buffer != work.out.buffer)
        file->views[1] = work.in;
    return spawn_filtering(plan, &work, error);
}

static ceria_status write_one(batch_file *file, const void *settings, ceria_error *error) {
    (void)settings;
    return save_picture(file->output, &((const pictures *)file->state)->result, error);
}

static void clear_one(batch_file *file) {
    const pictures *const own = file->state;
    if (own->result.samples != own->input.samples)
        recycle_bytes(own->result.samples);
    recycle_bytes(own->input.samples);
}

static void free_plans(void *plans) {
    for (size_t i = 0; i < KEPT_PLANS; i++)
        free_filtering(((plan_store *)plans)->kept[i].plan);
}

int filter_many(const fft_settings *settings) {
    static const batch_steps steps = {sizeof(pictures), read_one,  spawn_one,
                                      write_one,        clear_one, free_plans};
    plan_store store = {0};
    ceria_error error;
    const ceria_status status =
        settings->kernel ? read_kernel(settings->kernel, &store.kernel, &error) : CERIA_OK;
    const int exit_status = status ? end_command(&fft_command, &settings->run, status, 0, &error)
                                   : run_batch(&(batch){.program = &fft_command,
                                                        .run = &settings->run,
                                                        .inputs = settings->inputs,
                                                        .count = settings->input_count,
                                                        .shared_input = settings->kernel,
                                                        .can_write = has_picture_extension,
                                                        .steps = &steps,
                                                        .settings = settings,
                                                        .plans = &store});
    free(store.kernel.samples);
    return exit_status;
}
