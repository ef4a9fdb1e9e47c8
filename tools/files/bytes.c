#include "files/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, SPARE_BLOCKS = 2 };

static void *_Atomic spare_blocks[SPARE_BLOCKS];

void recycle_bytes(void *memory) {
    for (size_t i = 0; i < SPARE_BLOCKS && memory; i++)
        memory = atomic_exchange(&spare_blocks[i], memory);
    free(memory);
}

static void *take_spare_block(size_t bytes) {
    for (size_t i = 0; i < SPARE_BLOCKS; i++) {
        void *const block = atomic_exchange(&spare_blocks[i], NULL);
        const size_t room = malloc_usable_size(block);
        if (block && room >= bytes && room / 2 <= bytes + HUGE_PAGE)
            return block;
        free(block);
    }
    return NULL;
}

void *allocate_bytes(size_t bytes, ceria_error *error) {
    const bool is_large = bytes >= HUGE_PAGE;
    void *memory = take_spare_block(bytes);
    if (memory)
        return memory;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1) != 0) {
        ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory for %zu bytes", bytes);
        return NULL;
    }
    /* With small pages, the faults take longer than reading a cached file does. */
    if (is_large)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void *allocate_zeros(size_t bytes, ceria_error *error) {
    void *const memory = calloc(1, bytes);
    if (!memory)
        ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory for %zu bytes", bytes);
    return memory;
}

ceria_status expect_bytes(FILE *stream, size_t bytes, ceria_error *error) {
    const off_t here = ftello(stream);
    if (here < 0 || fseeko(stream, 0, SEEK_END) != 0)
        return CERIA_OK; /* a pipe */
    const off_t left = ftello(stream) - here;
    if (fseeko(stream, here, SEEK_SET) != 0)
        return report_errno(error);
    if ((uintmax_t)left < bytes)
        return ceria_set_error(error, CERIA_INVALID,
                               "the file is cut off: its header calls for %zu more bytes, and %jd follow",
                               bytes, (intmax_t)left);
    return CERIA_OK;
}

ceria_status read_bytes(FILE *stream, void *memory, size_t bytes, ceria_error *error) {
    return fread(memory, 1, bytes, stream) == bytes ? CERIA_OK : report_short_read(stream, error);
}

ceria_status write_bytes(FILE *stream, const void *memory, size_t bytes, ceria_error *error) {
    return fwrite(memory, 1, bytes, stream) == bytes ? CERIA_OK : report_errno(error);
}

ceria_status read_bytes_at(FILE *stream, uint64_t offset, void *memory, size_t bytes, ceria_error *error) {
    if (ftello(stream) != (off_t)offset && fseeko(stream, (off_t)offset, SEEK_SET) != 0)
        return report_errno(error);
    return read_bytes(stream, memory, bytes, error);
}

FILE *open_scratch_file(ceria_error *error) {
    const char *const folder = getenv("TMPDIR");
    int descriptor = open(folder ? folder : P_tmpdir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0)
        descriptor = memfd_create("ceria", MFD_CLOEXEC);
    FILE *const stream = descriptor < 0 ? NULL : fdopen(descriptor, "w+b");
    if (!stream)
        report_errno(error);
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

ceria_status copy_stream(FILE *from, FILE *to, ceria_error *error) {
    char piece[1 << 16];
    for (size_t length = sizeof piece; length == sizeof piece;) {
        length = fread(piece, 1, sizeof piece, from);
        if (ferror(from) || fwrite(piece, 1, length, to) != length)
            return report_errno(error);
    }
    return fflush(to) == 0 ? CERIA_OK : report_errno(error);
}

ceria_status report_short_read(FILE *stream, ceria_error *error) {
    return ferror(stream) ? report_errno(error)
                          : ceria_set_error(error, CERIA_INVALID, "the file is cut off");
}

ceria_status report_errno(ceria_error *error) {
    ceria_set_error(error, CERIA_SYSTEM_ERROR, "%s", strerror(errno));
    return CERIA_SYSTEM_ERROR;
}

ceria_status name_the_file(ceria_status status, const char *name, ceria_error *error) {
    if (status != CERIA_OK) {
        const ceria_error cause = *error;
        /* A long name loses its start, so that the cause always fits. */
        const size_t length = strlen(name), room = sizeof error->message / 2;
        ceria_set_error(error, status, "%s%s: %s", length > room ? "..." : "",
                        length > room ? name + length - room : name, cause.message);
    }
    return status;
}

void swap_bytes(void *items, size_t count, size_t item_bytes) {
    if (item_bytes == 2)
        for (uint16_t *item = items, *const end = item + count; item < end; item++)
            *item = (uint16_t)(*item << 8 | *item >> 8);
    else if (item_bytes == 4)
        for (uint32_t *item = items, *const end = item + count; item < end; item++)
            *item = __builtin_bswap32(*item);
    else if (item_bytes == 8)
        for (uint64_t *item = items, *const end = item + count; item < end; item++)
            *item = __builtin_bswap64(*item);
}

uint64_t number_in(const uint8_t *bytes, size_t count, bool is_big_endian) {
    uint64_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = number << 8 | bytes[is_big_endian ? i : count - 1 - i];
    return number;
}
