/* Square 8-bit PGM files whose side is a power of two, as the classic tasks need. */
#ifndef EXAMPLES_FFT_PGM_H
#define EXAMPLES_FFT_PGM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { MAX_SIDE = 4096 };

/* Returns n by n pixels to free(), or NULL if the file holds no such picture. */
uint8_t *read_pgm(FILE *file, size_t *n);

bool write_pgm(const char *path, const uint8_t *pixels, size_t n);

#endif
