/* Writes a picture file of any format, a page at a time, and each page in bands of rows from the top.
 * Errors name the file. One thread at a time may use a writer, and it need not always be the same thread. */
#ifndef TOOLS_FILES_WRITER_H
#define TOOLS_FILES_WRITER_H

#include "files/formats.h"

typedef struct picture_writer picture_writer;

/* Starts a file of `pages` pages on an output from open_picture_output(). Returns NULL on failure, as when
 * the format holds only one page. */
picture_writer *open_writer(const output_file *output, const picture_format *format, size_t pages,
                            ceria_error *error);

/* Starts a page, or refuses one that the format cannot hold. `page` describes the rows that will follow.
 * They are in the units of the input that the description was copied from, and may be floats whatever its
 * type. The writer adds the offsets, rounds and clamps, converts the depth, repeats grey as RGB or mixes RGB
 * to grey, and puts the picture on white where the format has no alpha. */
ceria_status begin_page(picture_writer *writer, const picture *page, ceria_error *error);

/* Writes the page's next `count` rows. The memory may be reused as soon as this returns. */
ceria_status write_rows(picture_writer *writer, const void *samples, size_t count, ceria_error *error);

/* Leaves rows for another process to write, if the format `has_plain_rows` and the output is a regular file.
 * Each process opens a writer and begins every page, which writes the same headers again. */
ceria_status skip_output_rows(picture_writer *writer, size_t count, ceria_error *error);

/* Calls begin_page() and writes all rows. */
ceria_status write_page(picture_writer *writer, const picture *page, ceria_error *error);

/* Completes the file if `status` is CERIA_OK, and frees the writer, which may be NULL. Returns the first
 * failure. Call close_outputs() next. */
ceria_status close_writer(picture_writer *writer, ceria_status status, ceria_error *error);

#endif
