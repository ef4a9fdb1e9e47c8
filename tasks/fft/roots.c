#include "roots.h"

void ceria__put_value(complex_table table, size_t index, double complex value) {
    const size_t re = 2 * index - (index & (table.lanes - 1)), im = re + table.lanes;
    if (table.real_bytes == sizeof(double)) {
        ((double *)table.values)[re] = creal(value);
        ((double *)table.values)[im] = cimag(value);
    } else {
        ((float *)table.values)[re] = (float)creal(value);
        ((float *)table.values)[im] = (float)cimag(value);
    }
}

/* Products in double are good enough for floats, and far quicker than sines. */
void ceria__put_scaled_roots(complex_table table, size_t index, size_t stride, root_series roots,
                             double scale) {
    enum { PRODUCTS_IN_A_ROW = 256 };
    const bool multiplies = table.real_bytes == sizeof(float);
    const double complex step = multiplies ? root_of_unity(roots.step, roots.n) : 0;
    double complex root = 0;
    for (size_t i = 0; i < roots.count; i++) {
        root = multiplies && i % PRODUCTS_IN_A_ROW ? root * step
                                                   : root_of_unity(roots.first + i * roots.step, roots.n);
        ceria__put_value(table, index + i * stride, scale * root);
    }
}
