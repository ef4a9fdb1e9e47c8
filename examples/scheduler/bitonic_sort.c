/* Sorts the whole numbers on standard input with a bitonic network: one kernel, and a job for each step.
 * On a device the keys stay there from the first step to the last. */
#include <ceria.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* clang-format off */

/* Index x orders one pair, whose positions differ in the bits of `mask`, of which `span` is the highest.
 * Every pair puts its larger key last, so the keys that are missing to a power of two need not exist. */
CERIA_KERNEL(order_pairs,
    (OUT(int64_t, keys), PARAM(uint64_t, count), PARAM(uint64_t, span), PARAM(uint64_t, mask)), {
    const size_t low = 2 * x - (x & (span - 1)), high = low ^ mask;
    if (high >= count)
        return;
    const int64_t a = keys[low], b = keys[high];
    keys[low] = a < b ? a : b;
    keys[high] = a < b ? b : a;
});

/* clang-format on */

static void spawn_sort(ceria_scheduler *s, ceria_view keys, size_t count) {
    size_t pairs = 1;
    while (2 * pairs < count)
        pairs *= 2;
    /* Two sorted runs merge by one mirrored step, and then steps of ever shorter span. */
    for (size_t run = 1; run < count; run *= 2)
        for (size_t span = run; span > 0; span /= 2) {
            const order_pairs_params step = {count, span, span == run ? 2 * span - 1 : span};
            ceria_spawn(s,
                        &(ceria_job){.task = &order_pairs, .out = {keys}, .params = &step, .range = {pairs}});
        }
}

static int64_t *read_keys(size_t *count) {
    char *keys, word[32], *end;
    size_t bytes;
    FILE *const growing = open_memstream(&keys, &bytes);
    for (*count = 0; growing && scanf("%31s", word) == 1; ++*count) {
        errno = 0;
        const int64_t key = strtoll(word, &end, 10);
        if (errno || *end || end == word + sizeof word - 1)
            errx(1, "'%s' is not a whole number of 64 bits", word);
        fwrite(&key, sizeof key, 1, growing);
    }
    if (!growing || ferror(stdin) || fclose(growing) != 0 || bytes != *count * sizeof(int64_t))
        err(1, "standard input");
    return (int64_t *)keys;
}

int main(int argc, char **argv) {
    if (argc > 2)
        errx(2, "Usage: bitonic-sort [DEVICE] <NUMBERS");
    ceria_error error;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.device = argv[1]}, &error);
    if (!s)
        errx(1, "%s", error.message);

    size_t count;
    int64_t *const keys = read_keys(&count);
    spawn_sort(s, ceria_wrap(s, keys, count * sizeof *keys), count);
    if (ceria_wait_all(s, &error) != CERIA_OK)
        errx(1, "%s", error.message);
    ceria_close(s);

    for (size_t i = 0; i < count; i++)
        printf("%" PRId64 "\n", keys[i]);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(1, "standard output");
    free(keys);
}
