#include "files/colors.h"

#include "config.h"
#include "files/shared_library.h"

#include <math.h>

void rgb_to_gray(color_row *row) {
    for (size_t x = 0; x < row->width; x++) {
        const double *const from = row->values + x * row_channels(row);
        double *const to = row->values + x * (1 + row->alpha);
        to[0] = gray_of(from[0], from[1], from[2]);
        if (row->alpha)
            to[1] = from[3];
    }
    row->colors = 1;
}

void gray_to_rgb(color_row *row) {
    for (size_t x = row->width; x-- > 0;) {
        const double *const from = row->values + x * row_channels(row);
        double *const to = row->values + x * (3 + row->alpha);
        if (row->alpha)
            to[3] = from[1];
        to[0] = to[1] = to[2] = from[0];
    }
    row->colors = 3;
}

void invert_colors(color_row *row) {
    for (size_t x = 0; x < row->width; x++) {
        double *const pixel = row->values + x * row_channels(row);
        for (size_t color = 0; color < row->colors; color++)
            pixel[color] = row->scale - pixel[color];
    }
}

void divide_by_alpha(color_row *row) {
    for (size_t x = 0; x < row->width; x++) {
        double *const pixel = row->values + x * row_channels(row);
        const double alpha = pixel[row->colors], factor = alpha > 0 ? row->scale / alpha : 0;
        for (size_t color = 0; color < row->colors; color++)
            pixel[color] *= factor;
    }
}

void put_on_white(color_row *row) {
    for (size_t x = 0; x < row->width; x++) {
        const double *const from = row->values + x * row_channels(row);
        const double opacity = from[row->colors] / row->scale;
        for (size_t color = 0; color < row->colors; color++)
            row->values[x * row->colors + color] = row->scale + opacity * (from[color] - row->scale);
    }
    row->alpha = false;
}

/* ---- CIELAB ---- */

static double lab_to_linear(double value) {
    return value > 6.0 / 29 ? value * value * value : (value - 4.0 / 29) * (108.0 / 841);
}

static double linear_to_srgb(double value) {
    return value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

void lab_to_rgb(color_row *row, double lightest, bool is_signed) {
    /* From XYZ under D50, with Bradford's adaptation to the D65 of sRGB. */
    static const double to_rgb[3][3] = {{3.1338561, -1.6168667, -0.4906146},
                                        {-0.9787684, 1.9161415, 0.0334540},
                                        {0.0719453, -0.2289914, 1.4052427}};
    static const double white[3] = {0.96422, 1, 0.82521};
    for (size_t x = 0; x < row->width; x++) {
        double *const pixel = row->values + x * row_channels(row);
        double a = pixel[1] * 256 / (row->scale + 1), b = pixel[2] * 256 / (row->scale + 1);
        a -= !is_signed ? 128 : a >= 128 ? 256 : 0;
        b -= !is_signed ? 128 : b >= 128 ? 256 : 0;
        const double level = (100 * pixel[0] / lightest + 16) / 116;
        const double xyz[3] = {white[0] * lab_to_linear(level + a / 500), white[1] * lab_to_linear(level),
                               white[2] * lab_to_linear(level - b / 200)};
        for (size_t color = 0; color < 3; color++)
            pixel[color] = row->scale * linear_to_srgb(to_rgb[color][0] * xyz[0] + to_rgb[color][1] * xyz[1] +
                                                       to_rgb[color][2] * xyz[2]);
    }
}

/* ---- CMYK ---- */

#define PROFILED_CMYK "CMYK with a colour profile"

#ifdef HAVE_LCMS2

#include <lcms2.h>
#include <pthread.h>

/* clang-format off */
#define LCMS_FUNCTIONS(X) \
    X(cmsCloseProfile) X(cmsCreateTransform) X(cmsCreate_sRGBProfile) X(cmsDeleteTransform) X(cmsDoTransform) \
    X(cmsOpenProfileFromMem)
/* clang-format on */

static struct { LCMS_FUNCTIONS(FUNCTION_POINTER) } lcms;
static ceria_error load_error;

static void load_lcms(void) {
    load_library(LCMS2_LIBRARY, LCMS_FUNCTIONS(FUNCTION_NAME), &lcms, &load_error);
}

ink_transform *open_ink_transform(byte_string profile, ceria_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_lcms);
    if (load_error.status != CERIA_OK) {
        report_missing_library(PROFILED_CMYK, "Little CMS", &load_error, error);
        return NULL;
    }
    cmsHPROFILE inks = lcms.cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.bytes);
    cmsHPROFILE screen = lcms.cmsCreate_sRGBProfile();
    ink_transform *const transform =
        inks && screen
            ? lcms.cmsCreateTransform(inks, TYPE_CMYK_16, screen, TYPE_RGB_16, INTENT_PERCEPTUAL, 0)
            : NULL;
    lcms.cmsCloseProfile(inks);
    lcms.cmsCloseProfile(screen);
    if (!transform)
        ceria_set_error(error, CERIA_INVALID, "its CMYK colour profile is damaged");
    return transform;
}

void close_ink_transform(ink_transform *transform) {
    if (transform)
        lcms.cmsDeleteTransform(transform);
}

static void transform_inks(ink_transform *transform, const double inks[4], double light[3]) {
    uint16_t from[4], to[3];
    for (size_t ink = 0; ink < 4; ink++)
        from[ink] = (uint16_t)lrint(fmin(inks[ink], 1) * UINT16_MAX);
    lcms.cmsDoTransform(transform, from, to, 1);
    for (size_t color = 0; color < 3; color++)
        light[color] = (double)to[color] / UINT16_MAX;
}

#else

ink_transform *open_ink_transform(byte_string profile, ceria_error *error) {
    (void)profile;
    report_missing_library(PROFILED_CMYK, "Little CMS", NULL, error);
    return NULL;
}

void close_ink_transform(ink_transform *transform) {
    (void)transform;
}

static void transform_inks(ink_transform *transform, const double inks[4], double light[3]) {
    (void)transform, (void)inks, (void)light;
}

#endif

void cmyk_to_rgb(color_row *row, ink_transform *transform) {
    for (size_t x = 0; x < row->width; x++) {
        const double *const from = row->values + x * row_channels(row);
        double *const to = row->values + x * (3 + row->alpha);
        double inks[4], light[3];
        for (size_t ink = 0; ink < 4; ink++)
            inks[ink] = from[ink] / row->scale;
        for (size_t color = 0; color < 3; color++)
            light[color] = (1 - inks[color]) * (1 - inks[3]);
        if (transform)
            transform_inks(transform, inks, light);
        for (size_t color = 0; color < 3; color++)
            to[color] = row->scale * light[color];
        if (row->alpha)
            to[3] = from[4];
    }
    row->colors = 3;
}
