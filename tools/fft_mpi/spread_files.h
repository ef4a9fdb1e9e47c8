/* Picture files whose pages are spread over the ranks by rows. All ranks must make every call.
 *
 * Where a file's rows can be reached one by one, each rank reads or writes its own. Any other file, and a
 * pipe, passes through rank 0, and the page then lives there whole. */
#ifndef TOOLS_FFT_MPI_SPREAD_FILES_H
#define TOOLS_FFT_MPI_SPREAD_FILES_H

#include "files/reader.h"
#include "files/writer.h"

#include <ceria/ranks.h>

/* ---- spread_page.c ---- */

typedef struct spread_page {
    ceria_scheduler *scheduler;
    picture form;     /* of the whole page, without samples */
    ceria_view bytes; /* packed rows, which the caller frees */

    /* This rank's rows, which may be none. Set by acquire_rows(). */
    picture rows;
    size_t first_row;
} spread_page;

/* If it is not shared, all rows are on rank 0. */
spread_page allocate_spread_page(ceria_scheduler *scheduler, const picture *form, bool is_shared);

/* Waits for the jobs on the page. */
ceria_status acquire_rows(spread_page *page, ceria_error *error);

/* The range of the values on all ranks. The rows must have been acquired. */
value_range find_spread_range(const spread_page *page);

/* ---- spread_input.c ---- */

typedef struct spread_input {
    /* The caller sets these, and zeroes the rest. */
    ceria_scheduler *scheduler;
    const char *path;
    bool as_gray;

    picture_reader *reader; /* on rank 0, and on the others if the file is shared */
    size_t pages, pages_begun;
    bool is_shared;
    picture page; /* the current one */
} spread_input;

/* Even after a failure, the caller closes the reader. */
ceria_status open_spread_input(spread_input *input, ceria_error *error);

/* Moves to the next page, which the first time is the first, and reads its rows. */
ceria_status read_spread_page(spread_input *input, spread_page *page, ceria_error *error);

/* ---- spread_output.c ---- */

typedef struct spread_output {
    /* The caller sets these, and zeroes the rest. */
    ceria_scheduler *scheduler;
    const char *path;
    const picture_format *format;
    output_file *file;

    picture_writer *writer; /* on rank 0, and on the others if the file is shared */
    bool is_shared;
} spread_output;

/* The output is shared only if the input is, because a writer needs what the reader knows about a page. */
ceria_status open_spread_output(spread_output *output, const spread_input *input, ceria_error *error);

/* The page must be shared exactly if the output is, and its rows acquired. */
ceria_status write_spread_page(const spread_output *output, const spread_page *page, ceria_error *error);

/* Closes the writer, and does close_outputs() for `files`, which include the output's own. `status` must be
 * the same on all ranks. */
ceria_status close_spread_outputs(const spread_output *output, output_file *files, size_t count,
                                  ceria_status status, ceria_error *error);

#endif
