/* Moving large blocks between streams and memory. Errors give the cause, and callers add the file's name. */
#ifndef TOOLS_FILES_BYTES_H
#define TOOLS_FILES_BYTES_H

#include <ceria/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { HOST_IS_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

/* Memory for free(), aligned to a cache line and not cleared. Returns NULL on failure. */
void *allocate_bytes(size_t bytes, ceria_error *error);

/* As allocate_bytes(), but cleared and without the alignment. */
void *allocate_zeros(size_t bytes, ceria_error *error);

/* As free(), but keeps the last few blocks for allocate_bytes(), whose pages then need no faults. */
void recycle_bytes(void *memory);

/* Fails if `stream` is known to end within `bytes`, so that a header's claim alone allocates nothing. */
ceria_status expect_bytes(FILE *stream, size_t bytes, ceria_error *error);

ceria_status read_bytes(FILE *stream, void *memory, size_t bytes, ceria_error *error);
ceria_status write_bytes(FILE *stream, const void *memory, size_t bytes, ceria_error *error);

/* Reads at `offset` from the start of the file. */
ceria_status read_bytes_at(FILE *stream, uint64_t offset, void *memory, size_t bytes, ceria_error *error);

/* Opens a file without a name in $TMPDIR, or in memory if that fails. Returns NULL on failure. */
FILE *open_scratch_file(ceria_error *error);

/* Copies the rest of one stream to another. */
ceria_status copy_stream(FILE *from, FILE *to, ceria_error *error);

/* Says why `stream` gave less than was asked for. */
ceria_status report_short_read(FILE *stream, ceria_error *error);

/* Gives errno as the cause. */
ceria_status report_errno(ceria_error *error);

/* Puts `name` before the message if `status` is a failure, and returns `status`. */
ceria_status name_the_file(ceria_status status, const char *name, ceria_error *error);

static inline size_t smaller_size(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Reverses the bytes of each of `count` aligned items. */
void swap_bytes(void *items, size_t count, size_t item_bytes);

/* An unsigned number of up to 8 bytes. */
uint64_t number_in(const uint8_t *bytes, size_t count, bool is_big_endian);

#endif
