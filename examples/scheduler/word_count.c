/* Counts the lines, words and bytes of a file, as `wc` does: a range function over a mapped file. */
#include <ceria.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { BLOCK = 1 << 16 };

typedef struct tally {
    uint32_t lines, words;
} tally;

/* No branches, so that the loop below is vectorised. */
static int is_space(uint8_t byte) {
    return (byte == ' ') | ((uint8_t)(byte - '\t') <= '\r' - '\t');
}

/* One index is one block. A word counts in the block where it starts. */
CERIA_TASK(count_blocks, (IN(uint8_t, text), OUT(tally, tallies), GRAIN(1)), {
    const size_t bytes = call->in[0].row_bytes;
    for (size_t block = call->begin[0]; block < call->end[0]; block++) {
        const size_t first = block * BLOCK, end = first + BLOCK < bytes ? first + BLOCK : bytes;
        tally sum = {text[first] == '\n',
                     !is_space(text[first]) && (first == 0 || is_space(text[first - 1]))};
        for (size_t i = first + 1; i < end; i++) {
            sum.lines += text[i] == '\n';
            sum.words += is_space(text[i - 1]) & !is_space(text[i]);
        }
        tallies[block] = sum;
    }
    return CERIA_OK;
});

static const void *map_file(const char *path, size_t *bytes) {
    const int file = open(path, O_RDONLY);
    struct stat facts;
    if (file < 0 || fstat(file, &facts) != 0)
        err(1, "%s", path);
    if (!S_ISREG(facts.st_mode))
        errx(1, "%s: only a regular file can be mapped", path);
    *bytes = (size_t)facts.st_size;
    const void *const text = mmap(NULL, *bytes ? *bytes : 1, PROT_READ, MAP_PRIVATE, file, 0);
    if (text == MAP_FAILED)
        err(1, "%s", path);
    return text;
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "Usage: word-count FILE");
    size_t bytes;
    const void *const text = map_file(argv[1], &bytes);
    const size_t blocks = (bytes + BLOCK - 1) / BLOCK;

    ceria_error error;
    ceria_scheduler *const s = ceria_open(NULL, &error);
    if (!s)
        errx(1, "%s", error.message);
    const ceria_view out = ceria_alloc(s, blocks * sizeof(tally));
    ceria_spawn(s, &(ceria_job){.task = &count_blocks,
                                .in = {ceria_wrap_const(s, text, bytes)},
                                .out = {out},
                                .range = {blocks}});

    const tally *const tallies = ceria_acquire(s, out, &error); /* waits for the job */
    if (!tallies)
        errx(1, "%s", error.message);
    size_t lines = 0, words = 0;
    for (size_t block = 0; block < blocks; block++) {
        lines += tallies[block].lines;
        words += tallies[block].words;
    }
    printf("%zu %zu %zu\n", lines, words, bytes);
    ceria_close(s);
}
