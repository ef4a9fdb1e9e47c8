#include "speech/decimal.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { DIGITS = 9, LEAST_PLAIN = -4, MOST_PLAIN = 8 };

static const double POWERS[] = {1e-4, 1e-3, 1e-2, 1e-1, 1,   1e1,  1e2,  1e3, 1e4,
                                1e5,  1e6,  1e7,  1e8,  1e9, 1e10, 1e11, 1e12};

static double ten_to(int exponent) {
    return exponent >= LEAST_PLAIN && exponent <= DIGITS - 1 - LEAST_PLAIN ? POWERS[exponent - LEAST_PLAIN]
                                                                           : pow(10, exponent);
}

/* Returns the power of ten of the first digit. */
static int find_digits(double size, char digits[DIGITS]) {
    int exponent = (int)floor(ilogb(size) * 0.30103);
    exponent += size >= ten_to(exponent + 1);
    uint32_t whole = (uint32_t)lrint(size * ten_to(DIGITS - 1 - exponent));
    if (whole >= 1000000000) {
        whole /= 10;
        exponent++;
    }
    for (int i = DIGITS; i-- > 0; whole /= 10)
        digits[i] = (char)('0' + whole % 10);
    return exponent;
}

char *put_decimal(char *text, float value) {
    if (!isfinite(value))
        return text + snprintf(text, MOST_DECIMAL_BYTES, "%g", value);
    if (value == 0) {
        *text = '0';
        return text + 1;
    }
    *text = '-';
    text += value < 0;
    char digits[DIGITS];
    const int exponent = find_digits(fabsf(value), digits);
    const int is_plain = exponent >= LEAST_PLAIN && exponent <= MOST_PLAIN,
              before_point = is_plain ? exponent + 1 : 1;
    if (before_point <= 0) {
        memcpy(text, "0.000", sizeof "0.000");
        text += 2 - before_point;
    }
    for (int i = 0; i < DIGITS; i++) {
        *text++ = digits[i];
        *text = '.';
        text += i + 1 == before_point;
    }
    while (text[-1] == '0')
        text--;
    text -= text[-1] == '.';
    return is_plain ? text : text + snprintf(text, sizeof "e-45", "e%+03d", exponent % 100);
}
