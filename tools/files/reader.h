/* Reads a picture file of any format, a page at a time, and each page in bands of rows from the top.
 * Errors name the file. One thread at a time may use a reader, and it need not always be the same thread. */
#ifndef TOOLS_FILES_READER_H
#define TOOLS_FILES_READER_H

#include "files/picture.h"

#include <stdio.h>

typedef struct picture_reader picture_reader;

/* "-" is standard input. The content decides the format. Returns NULL on failure. */
picture_reader *open_reader(const char *path, ceria_error *error);

/* The same for a stream that the caller keeps open until close_reader(). `name` is for errors. */
picture_reader *open_stream_reader(FILE *stream, const char *name, ceria_error *error);

/* Also frees the metadata and offsets of all its pages, so close the writer first. Accepts NULL. */
void close_reader(picture_reader *reader);

/* At least 1. Pages may differ in size and type. */
size_t page_count(const picture_reader *reader);

/* Goes back to before the first page, also for a pipe. The metadata of the pages read so far stays. */
ceria_status rewind_reader(picture_reader *reader, ceria_error *error);

/* Makes the error for a file with several pages where only one can be used. */
ceria_status refuse_pages(const picture_reader *reader, ceria_error *error);

/* Moves to the next page and describes it, upright and without samples. With `as_gray`, RGB is read as grey
 * by the Rec. 601 weights; alpha stays, and other numbers of bands are refused. */
ceria_status next_page(picture_reader *reader, bool as_gray, picture *page, ceria_error *error);

/* Fills `samples` with the page's next `count` rows. Floats are always finite. */
ceria_status read_rows(picture_reader *reader, void *samples, size_t count, ceria_error *error);

/* Passes over rows. can_seek_rows() says whether this page does so without decoding them. */
ceria_status skip_rows(picture_reader *reader, size_t count, ceria_error *error);
bool can_seek_rows(const picture_reader *reader);

/* Calls next_page(), allocates the samples and reads all rows. Even after a failure, the caller frees them.
 */
ceria_status read_page(picture_reader *reader, bool as_gray, picture *page, ceria_error *error);

#endif
