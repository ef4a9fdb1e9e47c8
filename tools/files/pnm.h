/* Netpbm's PBM, PGM and PPM. */
#ifndef EXAMPLES_FILES_PNM_H
#define EXAMPLES_FILES_PNM_H

#include "files/picture.h"

#include <stdio.h>

/* Reads the first picture, of any kind from P1 to P6. A bitmap becomes 0 and 255. Even after a failure,
 * the caller frees the samples. */
ceria_status read_pnm(FILE *stream, picture *image, ceria_error *error);

/* Writes one channel as P5, or three as P6. */
ceria_status write_pnm(FILE *stream, const picture *image, ceria_error *error);

/* Writes one channel of bytes as P4, where the darker half of the range is black. */
ceria_status write_pbm(FILE *stream, const picture *image, ceria_error *error);

/* For reading and writing some of the rows. The first describes the picture in a file, and leaves the stream
 * at its first row; `row_bytes` is 0 unless it is P5 or P6. The second fills a picture from the rows that
 * follow. */
ceria_status find_pnm_rows(FILE *stream, picture *image, size_t *row_bytes, ceria_error *error);
ceria_status read_pnm_rows(FILE *stream, const picture *rows, ceria_error *error);
ceria_status write_pnm_start(FILE *stream, const picture *image, ceria_error *error);
ceria_status write_pnm_rows(FILE *stream, const picture *rows, ceria_error *error);

#endif
