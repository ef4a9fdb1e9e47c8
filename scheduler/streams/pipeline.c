/* A pipeline is two threads around a stream. The reader takes each bank, fills it, has its jobs spawned and
 * seals it. The writer waits for those jobs, writes the result, and releases the bank. Even after an error
 * the writer releases every sealed item, so the reader never waits for a bank in vain. */
#include "pipeline.h"

#include "../core/buffer.h"
#include "../core/spawn.h"
#include "banks.h"
#include "endpoint.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { IN, OUT, WORK, DEFAULT_ITEM_BYTES = 1 << 16, SPARE_BANKS = 3 };

typedef struct slot {
    ceria_item item;
    const char *out_data;
    bool has_failed; /* in the reader: its jobs are awaited, but nothing is written */
} slot;

struct ceria_pipeline {
    ceria_scheduler *scheduler;
    ceria_pipeline_options options;
    ceria_stream *stream;
    ceria__endpoint source, sink;
    pthread_t reader, writer;
    bool is_registered;
    atomic_uint cancellers; /* threads within ceria_cancel_pipeline, whose first step may already end it */
    LIST_ENTRY(ceria_pipeline) link; /* under the scheduler's buffers_mutex */

    _Atomic uint64_t sealed; /* the number of sealed items; the reader writes this and the next */
    atomic_bool has_read_all;
    ceria__event_count changed; /* notified when either changes */

    /* Used by the reader. An incomplete record is kept here for the next item. */
    char *remainder;
    size_t remainder_bytes;
    ceria_error read_failure;

    ceria_error outcome; /* written by the writer */
    slot slots[];
};

static _Thread_local const ceria_pipeline *own_pipeline;

/* Makes `error` hold what one of the program's functions returned, with or without a message. */
static ceria_status complete(ceria_status status, ceria_error *error) {
    error->status = status;
    if (status != CERIA_OK && !error->message[0])
        ceria_set_error(error, status, "%s", ceria_status_text(status));
    return status;
}

/* ---- The reader ---- */

static ceria_status read_more(ceria_pipeline *pipeline, char *bytes, size_t room, size_t *count,
                              ceria_error *error) {
    const ceria_source *const source = &pipeline->options.source;
    if (!source->read)
        return ceria__read_some(&pipeline->source, bytes, room, count, error);
    const ceria_status status =
        complete(source->read(bytes, room, count, pipeline->options.data, error), error);
    if (status == CERIA_OK && *count > room)
        return ceria_set_error(error, CERIA_INVALID,
                               "%.500s: the read function returned %zu bytes, but had room for only %zu",
                               source->name, *count, room);
    return status ? status : ceria__check_endpoint(&pipeline->source, error);
}

/* Even after a failure, the item has the whole records that came before it. */
static ceria_status fill(ceria_pipeline *pipeline, ceria_item *item, ceria_error *error) {
    const ceria_source *const source = &pipeline->options.source;
    if (!source->read && source->descriptor == CERIA_NO_DESCRIPTOR)
        return CERIA_OK;
    char *const bytes = item->in_data;
    size_t filled = pipeline->remainder_bytes;
    memcpy(bytes, pipeline->remainder, filled);
    ceria_status status = CERIA_OK;
    while (!status && !item->is_last && filled < (source->is_live ? source->record_bytes : source->bytes)) {
        size_t count = 0;
        status = read_more(pipeline, bytes + filled, source->bytes - filled, &count, error);
        filled += status ? 0 : count;
        item->is_last = !status && count == 0;
    }
    pipeline->remainder_bytes = filled % source->record_bytes;
    item->in.row_bytes = item->in_bytes = filled - pipeline->remainder_bytes;
    memcpy(pipeline->remainder, bytes + item->in_bytes, pipeline->remainder_bytes);
    if (item->is_last && pipeline->remainder_bytes)
        return ceria_set_error(error, CERIA_INVALID,
                               "%.500s: the last record is incomplete: it has %zu of %zu bytes", source->name,
                               pipeline->remainder_bytes, source->record_bytes);
    return status;
}

static ceria_status compute(ceria_pipeline *pipeline, ceria_item *item, ceria_error *error) {
    const ceria_pipeline_options *const options = &pipeline->options;
    error->message[0] = '\0';
    const ceria_status status =
        complete(options->compute(pipeline->scheduler, item, options->data, error), error);
    const ceria_status spawn_error = ceria__report_job(&pipeline->scheduler->root, 0, status ? NULL : error);
    return status ? status : spawn_error;
}

/* Returns whether there is more to read. */
static bool read_item(ceria_pipeline *pipeline, uint64_t number) {
    ceria_error *const failure = &pipeline->read_failure, error;
    ceria_bank bank;
    if (ceria_take_bank(pipeline->stream, number, &bank, failure) != CERIA_OK ||
        ceria__check_endpoint(&pipeline->source, failure) != CERIA_OK)
        return false;
    slot *const place = &pipeline->slots[number % pipeline->options.banks];
    ceria_item *const item = &place->item;
    *place = (slot){.item = {.number = number,
                             .in = bank.views[IN],
                             .in_bytes = bank.views[IN].row_bytes,
                             .in_data = bank.data[IN],
                             .out = bank.views[OUT],
                             .work = bank.views[WORK]},
                    .out_data = bank.data[OUT]};
    const ceria_status filled = fill(pipeline, item, failure);
    if (filled == CERIA_CANCELLED || (filled != CERIA_OK && !item->in_bytes && !item->is_last))
        return false;
    if ((place->has_failed = compute(pipeline, item, &error) != CERIA_OK))
        *failure = error;
    const bool has_more = !failure->status && !item->is_last;
    if (ceria__seal_bank(pipeline->stream, number, failure) != CERIA_OK) {
        ceria__work_or_wait(NULL,
                            &(ceria__goal){.kind = CERIA__UNTIL_FEWER, .scope = &pipeline->scheduler->root});
        return false;
    }
    atomic_store(&pipeline->sealed, number + 1);
    ceria__event_notify(&pipeline->changed);
    return has_more;
}

static void end_reading(ceria_pipeline *pipeline) {
    atomic_store(&pipeline->has_read_all, true);
    ceria__event_notify(&pipeline->changed);
}

static void *run_reader(void *pipeline) {
    own_pipeline = pipeline;
    for (uint64_t number = 0; read_item(pipeline, number); number++)
        ;
    end_reading(pipeline);
    return NULL;
}

/* ---- The writer ---- */

/* Returns false if there will be no such item. */
static bool await_item(ceria_pipeline *pipeline, uint64_t number) {
    while (atomic_load(&pipeline->sealed) <= number) {
        const uint64_t key = ceria__event_prepare_wait(&pipeline->changed);
        const bool has_read_all = atomic_load(&pipeline->has_read_all);
        if (atomic_load(&pipeline->sealed) > number)
            break;
        if (has_read_all)
            return false;
        ceria__event_wait(&pipeline->changed, key, CERIA__NEVER);
    }
    return true;
}

static ceria_status write_item(ceria_pipeline *pipeline, const slot *place, ceria_error *error) {
    const ceria_sink *const sink = &pipeline->options.sink;
    const size_t count = place->item.out_bytes;
    if (ceria__check_endpoint(&pipeline->sink, error) != CERIA_OK)
        return CERIA_CANCELLED;
    if (count > sink->bytes)
        return ceria_set_error(error, CERIA_INVALID,
                               "item %" PRIu64 " has an out_bytes of %zu, but its buffer has only %zu bytes",
                               place->item.number, count, sink->bytes);
    error->message[0] = '\0';
    if (sink->write)
        return complete(sink->write(place->out_data, count, pipeline->options.data, error), error);
    return sink->descriptor == CERIA_NO_DESCRIPTOR
               ? CERIA_OK
               : ceria__write_all(&pipeline->sink, place->out_data, count, error);
}

static void stop_running(ceria_scheduler *scheduler) {
    atomic_fetch_sub(&scheduler->running_pipelines, 1);
    ceria__event_notify(&scheduler->waiters);
}

static void *run_writer(void *argument) {
    ceria_pipeline *const pipeline = argument;
    own_pipeline = pipeline;
    ceria_error *const outcome = &pipeline->outcome;
    for (uint64_t number = 0; await_item(pipeline, number); number++) {
        const slot *const place = &pipeline->slots[number % pipeline->options.banks];
        const bool is_wanted = !outcome->status && !place->has_failed;
        if (ceria__await_bank(pipeline->stream, number, is_wanted ? outcome : NULL) == CERIA_OK && is_wanted)
            write_item(pipeline, place, outcome);
        if (outcome->status)
            ceria__interrupt_endpoint(&pipeline->source);
        ceria_release_bank(pipeline->stream, number, NULL); /* which cannot fail once it is sealed */
    }
    if (!outcome->status)
        *outcome = pipeline->read_failure;
    if (pipeline->options.done)
        pipeline->options.done(outcome, pipeline->options.data);
    stop_running(pipeline->scheduler);
    return NULL;
}

/* ---- Starting and finishing ---- */

static ceria_status fill_in_defaults(const ceria_scheduler *scheduler, ceria_pipeline_options *options,
                                     ceria_error *error) {
    ceria_source *const source = &options->source;
    if (!options->compute)
        return ceria_set_error(error, CERIA_INVALID, "a pipeline needs a `compute` function");
    source->record_bytes += !source->record_bytes;
    if (!source->bytes)
        source->bytes = source->record_bytes > DEFAULT_ITEM_BYTES ? source->record_bytes : DEFAULT_ITEM_BYTES;
    if (source->bytes < source->record_bytes)
        return ceria_set_error(error, CERIA_INVALID, "an item of %zu bytes cannot hold a record of %zu",
                               source->bytes, source->record_bytes);
    source->bytes -= source->bytes % source->record_bytes;
    source->name = source->name ? source->name : "the pipeline's input";
    options->sink.name = options->sink.name ? options->sink.name : "the pipeline's output";
    options->sink.bytes = options->sink.bytes ? options->sink.bytes : source->bytes;
    const unsigned usual = scheduler->worker_count + SPARE_BANKS;
    options->banks = options->banks ? options->banks : usual < CERIA_MAX_BANKS ? usual : CERIA_MAX_BANKS;
    if (options->banks > CERIA_MAX_BANKS)
        return ceria_set_error(error, CERIA_INVALID, "a pipeline may have at most %d banks", CERIA_MAX_BANKS);
    return CERIA_OK;
}

static ceria_status open_parts(ceria_pipeline *pipeline, ceria_error *error) {
    const ceria_pipeline_options *const options = &pipeline->options;
    const ceria_source *const source = &options->source;
    const ceria_sink *const sink = &options->sink;
    if (!(pipeline->remainder = malloc(source->record_bytes)))
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a pipeline");
    if (!source->read && source->descriptor != CERIA_NO_DESCRIPTOR &&
        ceria__open_endpoint(&pipeline->source, source->descriptor, source->name, false, error) != CERIA_OK)
        return CERIA_SYSTEM_ERROR;
    if (!sink->write && sink->descriptor != CERIA_NO_DESCRIPTOR &&
        ceria__open_endpoint(&pipeline->sink, sink->descriptor, sink->name, true, error) != CERIA_OK)
        return CERIA_SYSTEM_ERROR;
    const ceria_stream_options banks = {
        .banks = options->banks,
        .bytes = {[IN] = source->bytes, [OUT] = sink->bytes, [WORK] = options->work_bytes},
        .is_for_jobs[WORK] = true,
        .is_shared = true};
    pipeline->stream = ceria_open_stream(pipeline->scheduler, &banks, error);
    return pipeline->stream ? CERIA_OK : error->status;
}

/* From then on, closing the scheduler cancels it. */
static ceria_status register_pipeline(ceria_pipeline *pipeline, ceria_error *error) {
    ceria_scheduler *const scheduler = pipeline->scheduler;
    pthread_mutex_lock(&scheduler->buffers_mutex);
    const bool is_refused = scheduler->refuses_pipelines;
    if (!is_refused) {
        LIST_INSERT_HEAD(&scheduler->pipelines, pipeline, link);
        pipeline->is_registered = true;
        atomic_fetch_add(&scheduler->running_pipelines, 1);
    }
    pthread_mutex_unlock(&scheduler->buffers_mutex);
    return is_refused ? ceria_set_error(error, CERIA_CANCELLED, "the scheduler is closing") : CERIA_OK;
}

static ceria_status start_threads(ceria_pipeline *pipeline, ceria_error *error) {
    if (!ceria_start_thread(&pipeline->writer, run_writer, pipeline)) {
        stop_running(pipeline->scheduler);
    } else if (ceria_start_thread(&pipeline->reader, run_reader, pipeline)) {
        return CERIA_OK;
    } else {
        pipeline->options.done = NULL;
        end_reading(pipeline);
        pthread_join(pipeline->writer, NULL);
    }
    return ceria_set_error(error, CERIA_SYSTEM_ERROR, "a pipeline's threads could not be started");
}

static void destroy(ceria_pipeline *pipeline) {
    pthread_mutex_lock(&pipeline->scheduler->buffers_mutex);
    if (pipeline->is_registered)
        LIST_REMOVE(pipeline, link);
    pthread_mutex_unlock(&pipeline->scheduler->buffers_mutex);
    while (atomic_load(&pipeline->cancellers))
        sched_yield();
    ceria__close_endpoint(&pipeline->source);
    ceria__close_endpoint(&pipeline->sink);
    ceria_free_stream(pipeline->stream);
    ceria__event_destroy(&pipeline->changed);
    atomic_fetch_sub(&pipeline->scheduler->passive_waiters, 1);
    free(pipeline->remainder);
    free(pipeline);
}

static ceria_status check_caller(ceria_scheduler *scheduler, ceria_error *error) {
    return ceria__check_stream_caller(scheduler, error) == CERIA_OK && ceria__scope_for_wait(scheduler, error)
               ? CERIA_OK
               : CERIA_INVALID;
}

static ceria_status start(ceria_scheduler *scheduler, const ceria_pipeline_options *given,
                          ceria_pipeline **started, ceria_error *error) {
    ceria_pipeline_options options = given ? *given : (ceria_pipeline_options){0};
    if (check_caller(scheduler, error) || fill_in_defaults(scheduler, &options, error))
        return CERIA_INVALID;
    ceria_pipeline *const pipeline = calloc(1, sizeof *pipeline + options.banks * sizeof(slot));
    if (!pipeline)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a pipeline");
    pipeline->scheduler = scheduler;
    pipeline->options = options;
    ceria__event_init(&pipeline->changed);
    atomic_fetch_add(&scheduler->passive_waiters, 1); /* so that the backup worker starts at once */
    if (open_parts(pipeline, error) || register_pipeline(pipeline, error) || start_threads(pipeline, error)) {
        destroy(pipeline);
        return error->status;
    }
    *started = pipeline;
    return CERIA_OK;
}

ceria_pipeline *ceria_start_pipeline(ceria_scheduler *scheduler, const ceria_pipeline_options *options,
                                     ceria_error *error) {
    ceria_error unwanted;
    ceria_pipeline *pipeline = NULL;
    start(scheduler, options, &pipeline, error ? error : &unwanted);
    return pipeline;
}

void ceria_cancel_pipeline(ceria_pipeline *pipeline) {
    if (pipeline && ceria__is_usable(pipeline->scheduler)) {
        atomic_fetch_add(&pipeline->cancellers, 1);
        ceria__interrupt_endpoint(&pipeline->sink);
        ceria__interrupt_endpoint(&pipeline->source);
        atomic_fetch_sub(&pipeline->cancellers, 1);
    }
}

ceria_status ceria_finish_pipeline(ceria_pipeline *pipeline, ceria_error *error) {
    if (!pipeline || pipeline == own_pipeline)
        return ceria_set_error(error, CERIA_INVALID, "%s",
                               pipeline ? "a pipeline may not finish itself" : "there is no pipeline");
    if (check_caller(pipeline->scheduler, error) != CERIA_OK)
        return CERIA_INVALID;
    pthread_join(pipeline->reader, NULL);
    pthread_join(pipeline->writer, NULL);
    const ceria_status status = pipeline->outcome.status;
    if (status != CERIA_OK && error)
        *error = pipeline->outcome;
    destroy(pipeline);
    return status;
}

ceria_status ceria_run_pipeline(ceria_scheduler *scheduler, const ceria_pipeline_options *options,
                                ceria_error *error) {
    ceria_error unwanted;
    ceria_pipeline *pipeline = NULL;
    const ceria_status status = start(scheduler, options, &pipeline, error ? error : &unwanted);
    return status ? status : ceria_finish_pipeline(pipeline, error);
}

/* None is freed until all have stopped, since the functions of one may wait for another, or finish it. */
bool ceria__end_pipelines(ceria_scheduler *scheduler) {
    if (own_pipeline && own_pipeline->scheduler == scheduler) {
        ceria_refuse(scheduler, &(ceria_error){CERIA_INVALID, "a pipeline may not close its own scheduler"});
        return false;
    }
    pthread_mutex_lock(&scheduler->buffers_mutex);
    scheduler->refuses_pipelines = true;
    for (ceria_pipeline *pipeline = LIST_FIRST(&scheduler->pipelines); pipeline;
         pipeline = LIST_NEXT(pipeline, link))
        ceria_cancel_pipeline(pipeline);
    pthread_mutex_unlock(&scheduler->buffers_mutex);
    while (atomic_load(&scheduler->running_pipelines)) {
        const uint64_t key = ceria__event_prepare_wait(&scheduler->waiters);
        if (atomic_load(&scheduler->running_pipelines))
            ceria__event_wait(&scheduler->waiters, key, CERIA__NEVER);
    }
    for (ceria_pipeline *pipeline = LIST_FIRST(&scheduler->pipelines), *next; pipeline; pipeline = next) {
        next = LIST_NEXT(pipeline, link);
        ceria_finish_pipeline(pipeline, NULL);
    }
    return true;
}
