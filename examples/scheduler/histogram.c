/* Counts how often each byte occurs in a file. All indices add into one table. */
#include "whole_file.h"

#include <ceria.h>
#include <inttypes.h>

/* `counts` is a private copy that starts as zeros, so the body needs no atomics. */
CERIA_KERNEL(count_bytes, (IN(uint8_t, bytes, OWN_ELEMENT), ACCUMULATE(uint32_t, counts, add)),
             { counts[bytes[x]]++; });

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3)
        errx(2, "Usage: histogram FILE [DEVICE]");
    ceria_error error;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.device = argv[2]}, &error);
    if (!s)
        errx(1, "%s", error.message);

    const ceria_view bytes = read_whole_file(s, argv[1]);
    const ceria_view table = ceria_alloc(s, 256 * sizeof(uint32_t));
    ceria_spawn(
        s, &(ceria_job){.task = &count_bytes, .in = {bytes}, .out = {table}, .range = {bytes.row_bytes}});

    const uint32_t *const counts = ceria_acquire(s, table, &error);
    if (!counts)
        errx(1, "%s", error.message);
    for (int value = 0; value < 256; value++)
        if (counts[value])
            printf("%" PRIu32 " %d\n", counts[value], value);
    ceria_close(s);
}
