/* ceria-fft-mpi: ceria-fft on the ranks that mpirun starts. docs/mpi.md is its manual. */
#include "command/batch_names.h"
#include "command/run.h"
#include "fft_mpi/rank_steps.h"
#include "fft_mpi/spread_filtering.h"
#include "files/bytes.h"

#include <ceria/mpi.h>
#include <stdlib.h>
#include <string.h>

typedef struct launch {
    const command *program;
    fft_settings settings;
    ceria_scheduler *scheduler;
    convolution_kernel kernel;
    batch many; /* these two with --output-dir */
    char **outputs;
} launch;

static ceria_status read_own_kernel(void *context, ceria_error *error) {
    launch *const self = context;
    return read_kernel(self->settings.kernel, &self->kernel, error);
}

static ceria_status make_output_folder(void *context, ceria_error *error) {
    return make_folders(((const launch *)context)->settings.run.output_dir, error);
}

/* Rank 0 prints the failure, before any rank can exit. If the ranks cannot even agree on a wait, each prints
 * it. Returns whether they still agree. */
static bool report_failure(const launch *self, const ceria_error *failure) {
    ceria_wait_all(self->scheduler, NULL); /* this one may repeat a spawn error */
    const bool is_in_step = ceria_wait_all(self->scheduler, NULL) == CERIA_OK;
    if (!is_in_step || ceria_rank(self->scheduler) == 0)
        end_command(self->program, &self->settings.run, failure->status, 0, failure);
    return is_in_step;
}

static ceria_status filter_one_of_many(const launch *self, size_t index, ceria_error *error) {
    fft_settings one = self->settings;
    one.input = one.inputs[index];
    one.output = self->outputs[index];
    one.output_format = find_output_format(one.output);
    const ceria_status status =
        has_picture_extension(one.output)
            ? filter_spread_file(self->scheduler, &one, &self->kernel, &(double){0}, error)
            : ceria_set_error(error, CERIA_INVALID,
                              "no output format has this extension; choose one with --format");
    return status && !strstr(error->message, one.input) ? name_the_file(status, one.input, error) : status;
}

static ceria_status filter_in_turn(launch *self, ceria_error *error) {
    if (on_first_rank(self->scheduler, "write", make_output_folder, self, NULL, 0, error) != CERIA_OK)
        return error->status;
    /* A path such as new/.. leads somewhere only now. */
    if (strstr(self->settings.run.output_dir, "..") && !refuse_clashes(&self->many, self->outputs))
        return ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory");
    size_t good = 0;
    for (size_t i = 0; i < self->many.count; i++)
        if (filter_one_of_many(self, i, error) == CERIA_OK)
            good++;
        else if (!report_failure(self, error))
            break;
    return good == self->many.count ? CERIA_OK
                                    : ceria_set_error(error, CERIA_FAILED, "%zu of %zu files failed",
                                                      self->many.count - good, self->many.count);
}

static ceria_status filter_all(launch *self, double *milliseconds, ceria_error *error) {
    if (self->settings.kernel &&
        on_each_rank(self->scheduler, "read", read_own_kernel, self, error) != CERIA_OK)
        return error->status;
    return self->outputs
               ? filter_in_turn(self, error)
               : filter_spread_file(self->scheduler, &self->settings, &self->kernel, milliseconds, error);
}

static bool is_standard_stream(const char *path) {
    return path && strcmp(path, "-") == 0;
}

int main(int argc, char **argv) {
    command program = fft_command;
    program.name = "ceria-fft-mpi";
    program.summary = "Filter a picture as ceria-fft does, on the ranks that mpirun starts.";
    program.notes =
        "Each rank reads and writes its own rows of a raw PGM or PPM file or an .npy file, so all\n"
        "ranks must see the file under the same path. Other formats, '-' as INPUT and the spectrum\n"
        "pass through rank 0. Pages and files are filtered one after the other, each on all ranks.\n"
        "The extension of OUTPUT chooses its format:\n"
        "  " PICTURE_EXTENSIONS;
    launch self = {.program = &program, .settings = read_settings(&program, argc, argv)};
    run_options *const run = &self.settings.run;
    if (is_standard_stream(self.settings.output) || is_standard_stream(self.settings.spectrum) ||
        is_standard_stream(self.settings.kernel))
        exit_with_usage(&program,
                        "only INPUT may be '-', because the ranks do not share their standard streams");
    self.many = (batch){.program = &program,
                        .run = run,
                        .inputs = self.settings.inputs,
                        .count = self.settings.input_count,
                        .shared_input = self.settings.kernel,
                        .can_write = has_picture_extension};
    if (run->output_dir && !(self.outputs = name_outputs(&self.many)))
        return end_command(&program, run, CERIA_NO_MEMORY, 0,
                           &(ceria_error){CERIA_NO_MEMORY, "not enough memory"});

    ceria_error error;
    double milliseconds = 0;
    const ceria_options options = scheduler_options(run);
    self.scheduler = ceria_mpi_open(MPI_COMM_WORLD, &options, &error);
    const ceria_status status = self.scheduler ? filter_all(&self, &milliseconds, &error) : error.status;
    if (status != CERIA_OK)
        report_failure(&self, &error);
    run->print_time &= ceria_rank(self.scheduler) == 0;
    ceria_close(self.scheduler);
    free(self.kernel.weights);
    free(self.outputs);
    return status == CERIA_OK ? end_command(&program, run, status, milliseconds, &error) : EXIT_FAILURE;
}
