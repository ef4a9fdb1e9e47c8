#include "pgm.h"

#include <stdlib.h>

/* Reads the next number of a PGM header, and the character after it. Returns 0 if there is none. */
static size_t read_number(FILE *file) {
    char digits[8];
    while (fscanf(file, " %1[#]%*[^\n]", digits) == 1) /* a comment */
        continue;
    return fscanf(file, "%7[0-9]%*c", digits) == 1 ? strtoul(digits, NULL, 10) : 0;
}

uint8_t *read_pgm(FILE *file, size_t *n) {
    char magic[3];
    if (fscanf(file, "%2s", magic) != 1 || magic[0] != 'P' || magic[1] != '5')
        return NULL;
    *n = read_number(file);
    const size_t height = read_number(file);
    const size_t maxval = read_number(file);
    if (*n == 0 || *n > MAX_SIDE || (*n & (*n - 1)) != 0 || height != *n || maxval != 255)
        return NULL;
    uint8_t *const pixels = malloc(*n * *n);
    if (pixels && fread(pixels, *n, *n, file) == *n)
        return pixels;
    free(pixels);
    return NULL;
}

bool write_pgm(const char *path, const uint8_t *pixels, size_t n) {
    FILE *const file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P5\n%zu %zu\n255\n", n, n);
    const bool is_complete = fwrite(pixels, n, n, file) == n;
    return fclose(file) == 0 && is_complete;
}
