#include "fft/many.h"

#include "command/batch.h"
#include "fft/pipeline.h"
#include "files/codec.h"

/* Each file that is under way has a workspace of its own. A few idle ones are kept for later files, because a
 * folder of photographs has few sizes. */
enum { MAX_IDLE = 4, IDLE_BYTES = 64 << 20 };

typedef struct idle_workspaces {
    size_t count;
    struct idle_workspace {
        workspace space;
        size_t picture_bytes;
    } list[MAX_IDLE + 1]; /* the oldest first */
} idle_workspaces;

typedef struct batch_context {
    const fft_settings *settings;
    const convolution_kernel *kernel;
} batch_context;

typedef struct file_state {
    pipeline pipeline;
    output_file output;
    struct idle_workspace used;
    idle_workspaces *idle;
    bool is_complete;
} file_state;

static struct idle_workspace remove_idle(idle_workspaces *idle, size_t index) {
    const struct idle_workspace removed = idle->list[index];
    idle->count--;
    for (size_t i = index; i < idle->count; i++)
        idle->list[i] = idle->list[i + 1];
    return removed;
}

static void drop_oldest(idle_workspaces *idle) {
    workspace oldest = remove_idle(idle, 0).space;
    clear_workspace(&oldest);
}

static size_t idle_bytes(const idle_workspaces *idle) {
    size_t bytes = 0;
    for (size_t i = 0; i < idle->count; i++)
        bytes += idle->list[i].picture_bytes;
    return bytes;
}

static workspace take_workspace(idle_workspaces *idle, ceria_scheduler *scheduler, const filtering *work) {
    for (size_t i = idle->count; i-- > 0;)
        if (workspace_fits(&idle->list[i].space, work))
            return remove_idle(idle, i).space;
    while (idle_bytes(idle) > IDLE_BYTES)
        drop_oldest(idle);
    return (workspace){.scheduler = scheduler};
}

static ceria_status open_one(batch_file *file, const void *context, ceria_error *error) {
    const batch_context *const shared = context;
    file_state *const own = file->state;
    own->pipeline.settings = shared->settings;
    own->pipeline.kernel = shared->kernel;
    own->pipeline.input = file->input;
    own->pipeline.output = &own->output;
    return open_pipeline(&own->pipeline, file->output, error);
}

static ceria_status spawn_one(ceria_scheduler *scheduler, batch_file *file, const void *context, void *idle,
                              ceria_error *error) {
    (void)context;
    file_state *const own = file->state;
    const filtering work = first_filtering(&own->pipeline);
    own->idle = idle;
    own->used = (struct idle_workspace){take_workspace(idle, scheduler, &work), picture_bytes(&work.input)};
    const ceria_status status = spawn_pipeline(&own->pipeline, &own->used.space, error);
    file->views[0] = own->pipeline.written;
    file->job_failure = &own->pipeline.failure;
    return status;
}

static ceria_status close_one(batch_file *file, const void *context, ceria_error *error) {
    (void)context;
    file_state *const own = file->state;
    own->is_complete = true;
    return close_outputs(&own->output, 1, close_pipeline(&own->pipeline, CERIA_OK, error), error);
}

static void clear_one(batch_file *file) {
    file_state *const own = file->state;
    if (own->is_complete) {
        own->idle->list[own->idle->count++] = own->used;
        if (own->idle->count > MAX_IDLE)
            drop_oldest(own->idle);
        return;
    }
    /* A failed job may have poisoned the workspace's buffers. */
    clear_workspace(&own->used.space);
    ceria_error unused;
    close_outputs(&own->output, 1, close_pipeline(&own->pipeline, CERIA_CANCELLED, &unused), &unused);
}

static void free_idle(void *plans) {
    idle_workspaces *const idle = plans;
    while (idle->count > 0)
        drop_oldest(idle);
}

static bool is_written_by_libvips(const char *output) {
    const picture_format *const format = find_output_format(output);
    return format && format->encoder == &libvips_encoder;
}

int filter_many(const fft_settings *settings, const convolution_kernel *kernel) {
    static const batch_steps steps = {.state_bytes = sizeof(file_state),
                                      .read = open_one,
                                      .spawn = spawn_one,
                                      .write = close_one,
                                      .clear = clear_one,
                                      .free_plans = free_idle};
    idle_workspaces idle = {0};
    return run_batch(&(batch){.program = &fft_command,
                              .run = &settings->run,
                              .inputs = settings->inputs,
                              .count = settings->input_count,
                              .shared_input = settings->kernel,
                              .can_write = has_picture_extension,
                              .steps = &steps,
                              .settings = &(batch_context){settings, kernel},
                              .plans = &idle,
                              .waits_for_encoder = is_written_by_libvips,
                              .reuses_buffers = true});
}
