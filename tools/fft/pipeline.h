/* Filters one file: spawns jobs that read, filter and write its pages, or bands of them. The scheduler
 * overlaps the three, and only a few pages or bands are in memory at a time. */
#ifndef TOOLS_FFT_PIPELINE_H
#define TOOLS_FFT_PIPELINE_H

#include "fft/spectrum.h"
#include "fft/workspace.h"
#include "files/reader.h"
#include "files/writer.h"

#include <stdatomic.h>

typedef struct pipeline {
    /* The caller sets these, and zeroes the rest. */
    const fft_settings *settings;
    const convolution_kernel *kernel;
    const char *input;
    output_file *output;
    spectrum *spectrum; /* optional: every page is added to it */

    picture_reader *reader;
    picture_writer *writer;
    const picture_format *format;
    picture first_page;
    double milliseconds; /* with --time or --repeat: the sum over the pages */

    /* Every job that writes rows has this as an output, so a job on it follows all of the file's work. The
     * caller frees it. */
    ceria_view written;

    /* The first failure to read or write, without the scheduler's words around it. */
    ceria_error failure;
    atomic_bool has_failed;
} pipeline;

/* Opens the input and the output, and describes the first page. */
ceria_status open_pipeline(pipeline *self, const char *output_path, ceria_error *error);

/* Describes the picture that one job filters: a band of the first page, or all of it. */
filtering first_filtering(const pipeline *self);

/* Spawns all jobs. For a single page it does not wait, unless the filter is timed. After a failure, the jobs
 * that it spawned have ended. */
ceria_status spawn_pipeline(pipeline *self, workspace *space, ceria_error *error);

/* Call this once the jobs have ended, even after a failure, and then close_outputs(). Returns the first
 * failure. A second call does nothing. */
ceria_status close_pipeline(pipeline *self, ceria_status status, ceria_error *error);

#endif
