/* A picture whose rows are spread over the ranks, and its files. All calls are collective.
 *
 * Each rank reads and writes its own rows of a raw PGM or PPM, or of an .npy in C order. Any other file, or a
 * pipe, has to pass through rank 0, so the picture then lives there whole. */
#ifndef EXAMPLES_FFT_MPI_SPREAD_PICTURE_H
#define EXAMPLES_FFT_MPI_SPREAD_PICTURE_H

#include "files/formats.h"

#include <ceria/ranks.h>

typedef struct spread_picture {
    picture form;     /* with no samples */
    ceria_view bytes; /* packed */
    bool is_whole;    /* on rank 0 */
} spread_picture;

/* spread_picture.c */

spread_picture make_spread_picture(ceria_scheduler *scheduler, const picture *form, bool is_whole);

/* Waits, and gives this rank's rows as a picture of their own, which may have none. */
ceria_status acquire_rows(ceria_scheduler *scheduler, const spread_picture *image, picture *rows,
                          size_t *first_row, ceria_error *error);

/* As convert_channels(). */
ceria_status convert_spread_picture(ceria_scheduler *scheduler, const spread_picture *from, size_t channels,
                                    spread_picture *to, ceria_error *error);

/* spread_input.c */

ceria_status read_spread_picture(ceria_scheduler *scheduler, const char *path, spread_picture *image,
                                 ceria_error *error);

/* spread_output.c */

typedef struct spread_output {
    output_file *file; /* rank 0 makes the draft, and the others join it */
    const picture_format *format;
    bool is_whole; /* only rank 0 can write it */
} spread_output;

ceria_status open_spread_output(ceria_scheduler *scheduler, const char *path, spread_output *output,
                                ceria_error *error);

/* The picture must be whole just if the output is. */
ceria_status write_spread_picture(ceria_scheduler *scheduler, const spread_output *output,
                                  const spread_picture *image, ceria_error *error);

/* As close_outputs(), with a `status` that all ranks share. */
ceria_status close_spread_outputs(ceria_scheduler *scheduler, output_file *files, size_t count,
                                  ceria_status status, ceria_error *error);

#endif
