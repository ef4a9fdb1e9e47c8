/* Writes .npy files of any type, without the code that the programs use. */
#ifndef TESTS_TOOLS_FFT_ARRAYS_H
#define TESTS_TOOLS_FFT_ARRAYS_H

#include "tools/files/picture_checks.h"

/* `type` is "i2", "u4", "f4" or "f8", and `shape` is such as "8, 9". */
static inline void save_array(const char *path, const char *type, const char *shape, const double *values,
                              size_t count) {
    FILE *const file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    char header[128];
    snprintf(header, sizeof header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s), }",
             __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', type, shape);
    fprintf(file, "\x93NUMPY\1%c%c%c%-117s\n", 0, 118, 0, header);
    for (size_t i = 0; i < count; i++)
        if (strcmp(type, "i2") == 0)
            fwrite(&(int16_t){(int16_t)values[i]}, sizeof(int16_t), 1, file);
        else if (strcmp(type, "u4") == 0)
            fwrite(&(uint32_t){(uint32_t)values[i]}, sizeof(uint32_t), 1, file);
        else if (strcmp(type, "f4") == 0)
            fwrite(&(float){(float)values[i]}, sizeof(float), 1, file);
        else
            fwrite(&values[i], sizeof(double), 1, file);
    ck_assert_int_eq(fclose(file), 0);
}

#endif
