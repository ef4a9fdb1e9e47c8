/* Each file is an item of a stream. Its bank holds its record, and orders its steps. Reading runs a few files
 * ahead of computing, and a file's outcome is reported when its bank is taken again. */
#include "command/batch.h"

#include "command/batch_names.h"
#include "command/progress.h"
#include "command/run.h"
#include "files/bytes.h"

#include <ceria/stream.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RECORD,
    STATE,
    MAX_READ_AHEAD = 16,
    MAX_BANKS = 2 * MAX_READ_AHEAD + 2,
    LARGE_BLOCK_BYTES = 128 << 10,
    KEPT_BLOCK_BYTES = 4 << 20
};

typedef struct file_record {
    batch_file file;
    const batch *work;
    ceria_view own_view;
    ceria_handle reading;
    ceria_error outcome; /* kept from the scheduler, where it would fail whichever wait came next */
} file_record;

static ceria_status run_step(file_record *record, batch_step *step) {
    if (step && record->outcome.status == CERIA_OK)
        record->outcome.status = step(&record->file, record->work->settings, &record->outcome);
    return CERIA_OK;
}

CERIA_TASK(read_file, (OUT(file_record, record)), { return run_step(record, record->work->steps->read); });

CERIA_TASK(write_file, (OUT(file_record, record), OUT(char, first), OUT(char, second), OUT(char, third)), {
    (void)first, (void)second, (void)third;
    return run_step(record, record->work->steps->write);
});

typedef struct batch_run {
    const batch *work;
    char *const *outputs;
    ceria_scheduler *scheduler;
    ceria_stream *stream;
    size_t read_ahead, banks, failures;
    ceria_error fatal; /* once it is set, the files that were started are only cleared */
    file_record *records[MAX_BANKS];
} batch_run;

static void start_file(batch_run *run, size_t index, const ceria_bank *bank) {
    const batch *const work = run->work;
    file_record *const record = run->records[index % run->banks] = bank->data[RECORD];
    *record = (file_record){.file = {.index = index,
                                     .input = work->inputs[index],
                                     .output = run->outputs ? run->outputs[index] : NULL,
                                     .state = memset(bank->data[STATE], 0, work->steps->state_bytes)},
                            .work = work,
                            .own_view = bank->views[RECORD]};
    if (work->can_write && !work->can_write(record->file.output))
        name_the_file(ceria_set_error(&record->outcome, CERIA_INVALID,
                                      "no output format has this extension; choose one with --format"),
                      record->file.input, &record->outcome);
    else if (run->outputs && work->names && strchr(work->names[index], '/'))
        record->outcome.status = make_folders_above(record->file.output, &record->outcome);
    record->reading = ceria_spawn(run->scheduler, &(ceria_job){&read_file, .out = {record->own_view}});
}

static ceria_status compute_file(batch_run *run, size_t index, ceria_error *error) {
    ceria_scheduler *const s = run->scheduler;
    const batch *const work = run->work;
    file_record *const record = run->records[index % run->banks];
    ceria_error *const outcome = &record->outcome;
    if (ceria_wait(s, record->reading, error) != CERIA_OK)
        return error->status;
    if (outcome->status == CERIA_OK) {
        ceria_status status = work->steps->spawn(s, &record->file, work->settings, work->plans, outcome);
        const ceria_status spawn_error = ceria_wait(s, record->reading, status ? NULL : outcome);
        status = status ? status : spawn_error;
        outcome->status = status && !strstr(outcome->message, record->file.input)
                              ? name_the_file(status, record->file.input, outcome)
                              : status;
    }
    ceria_job writing = {&write_file, .out = {record->own_view}};
    for (size_t i = 0; i < BATCH_VIEWS; i++)
        writing.out[1 + i] =
            record->file.views[i].buffer ? record->file.views[i] : ceria_slice(record->own_view, 0, 0);
    ceria_spawn(s, &writing);
    return ceria_release_bank(run->stream, index, error);
}

/* A skipped write_file may have left the bytes on a device, which must not come back once they are freed. */
static void end_file(batch_run *run, file_record *record, const ceria_error *job_failure) {
    for (size_t i = 0; i < BATCH_VIEWS; i++) {
        if (job_failure && record->file.views[i].buffer)
            ceria_acquire(run->scheduler, record->file.views[i], NULL);
        ceria_free(run->scheduler, record->file.views[i]);
    }
    const ceria_error *const own_words = record->file.job_failure;
    if (own_words && own_words->status != CERIA_OK && record->outcome.status == CERIA_OK)
        record->outcome = *own_words;
    if (job_failure && record->outcome.status == CERIA_OK) {
        record->outcome = *job_failure;
        name_the_file(job_failure->status, record->file.input, &record->outcome);
    }
    if (run->work->steps->finish && record->outcome.status == CERIA_OK && run->fatal.status == CERIA_OK)
        record->outcome.status = run->work->steps->finish(run->scheduler, &record->file, &record->outcome);
    if (record->file.ends_batch) {
        run->fatal = record->outcome;
    } else if (record->outcome.status != CERIA_OK) {
        print_beside_progress("%s: %s\n", run->work->program->name, record->outcome.message);
        run->failures++;
    }
    if (run->work->steps->clear)
        run->work->steps->clear(&record->file);
}

/* Turn i ends file i - banks, starts file i in its bank, and computes file i - read_ahead. */
static ceria_status run_turns(batch_run *run, ceria_error *error) {
    for (size_t i = 0, count = run->work->count; i < count + run->banks; i++) {
        ceria_bank bank;
        ceria_error failure;
        const bool is_poisoned = ceria_take_bank(run->stream, i, &bank, &failure) != CERIA_OK;
        if (is_poisoned && ceria_take_bank(run->stream, i, &bank, error) != CERIA_OK)
            return error->status;
        if (i >= run->banks)
            end_file(run, bank.data[RECORD], is_poisoned ? &failure : NULL);
        if (run->fatal.status != CERIA_OK && i < count)
            count = i;
        show_progress("%zu of %zu files done", i < run->banks ? 0 : i - run->banks + 1, count);
        if (i < count)
            start_file(run, i, &bank);
        else if (ceria_release_bank(run->stream, i, error) != CERIA_OK)
            return error->status;
        if (i >= run->read_ahead && i - run->read_ahead < count &&
            compute_file(run, i - run->read_ahead, error) != CERIA_OK)
            return error->status;
    }
    *error = run->fatal;
    return error->status;
}

/* A worker whose job waits for an encoder's own threads leaves its core idle for part of that time. So unless
 * --cpu gave their number, such a batch gets twice as many workers as there are cores. */
static ceria_status open_batch_scheduler(batch_run *run, ceria_error *error) {
    const batch *const work = run->work;
    ceria_device_info cpu;
    if (!(run->scheduler = open_scheduler(work->run, (workload){0}, error)) ||
        ceria_find_device(run->scheduler, "cpu", &cpu, error) != CERIA_OK)
        return error->status;
    run->read_ahead = cpu.compute_units < MAX_READ_AHEAD ? cpu.compute_units : MAX_READ_AHEAD;
    if (work->run->workers || cpu.compute_units > MAX_READ_AHEAD || !work->waits_for_encoder ||
        !run->outputs || !work->waits_for_encoder(run->outputs[0]))
        return CERIA_OK;
    run_options doubled = *work->run;
    doubled.workers = 2 * (unsigned)cpu.compute_units;
    run->read_ahead += run->read_ahead < MAX_READ_AHEAD;
    ceria_close(run->scheduler);
    run->scheduler = open_scheduler(&doubled, (workload){0}, error);
    return run->scheduler ? CERIA_OK : error->status;
}

static ceria_status run_files(batch_run *run, ceria_error *error) {
    const char *const folder = run->work->run->output_dir;
    const bool is_new = folder && access(folder, F_OK) != 0;
    if (folder && make_folders(folder, error) != CERIA_OK) /* first, as a report may be meant for it */
        return error->status;
    /* A path such as new/.. leads somewhere only now. */
    if (is_new && !refuse_clashes(run->work, run->outputs))
        return ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory");
    if (open_batch_scheduler(run, error) != CERIA_OK) {
        if (is_new)
            rmdir(folder);
        return error->status;
    }
    run->banks = 2 * run->read_ahead + 2;
    const ceria_stream_options options = {
        .banks = (unsigned)run->banks,
        .bytes = {[RECORD] = sizeof(file_record), [STATE] = run->work->steps->state_bytes}};
    run->stream = ceria_open_stream(run->scheduler, &options, error);
    return run->stream ? run_turns(run, error) : error->status;
}

ceria_status process_batch(const batch *work, size_t *failures, ceria_error *error) {
#ifdef M_MMAP_THRESHOLD
    /* Whole pictures must stay out of glibc's heap, where aligned blocks leave holes that it never fills.
     * The codecs' smaller blocks are better kept there, because mapping them for each file costs page faults.
     */
    mallopt(M_MMAP_THRESHOLD, work->reuses_buffers ? KEPT_BLOCK_BYTES : LARGE_BLOCK_BYTES);
    if (work->reuses_buffers)
        mallopt(M_TRIM_THRESHOLD, 4 * KEPT_BLOCK_BYTES);
#endif
    char **const outputs = work->run->output_dir ? name_outputs(work) : NULL;
    batch_run run = {.work = work, .outputs = outputs};
    const ceria_status status = outputs || !work->run->output_dir
                                    ? run_files(&run, error)
                                    : ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory");
    if (work->steps->free_plans)
        work->steps->free_plans(work->plans);
    ceria_close(run.scheduler);
    free(outputs);
    *failures = run.failures;
    return status;
}

ceria_status report_failures(const batch *work, size_t failures, ceria_error *error) {
    return failures ? ceria_set_error(error, CERIA_FAILED, "%zu of %zu files failed", failures, work->count)
                    : CERIA_OK;
}

int run_batch(const batch *work) {
    size_t failures;
    ceria_error error;
    ceria_status status = process_batch(work, &failures, &error);
    if (status == CERIA_OK)
        status = report_failures(work, failures, &error);
    return end_command(work->program, work->run, status, 0, &error);
}
