/* Applies a filter that takes one plane of floats to each colour of a picture in turn. */
#ifndef TOOLS_FFT_BY_CHANNEL_H
#define TOOLS_FFT_BY_CHANNEL_H

#include "fft/filtering.h"

/* What a plane holds for each pixel: the colour, and then nothing, a zero, or the pixel's alpha. */
typedef enum plane_layout { PLANE_REAL, PLANE_COMPLEX, PLANE_WITH_ALPHA } plane_layout;

typedef struct plane_filter {
    ceria_view in, out; /* matrices, which may be the same */
    plane_layout layout;
    ceria_status (*spawn)(const void *context, ceria_error *error); /* the jobs that turn `in` into `out` */
    const void *context;

    /* Give these for a blur of real planes, to have the colours weighted by alpha and alpha blurred too. */
    ceria_view blurred_alpha;
    float kernel_sum;
} plane_filter;

/* `in` and `out` are byte ranges of packed rows, and may be the same. */
ceria_status spawn_by_channel(ceria_scheduler *scheduler, const plane_filter *filter, const filtering *work,
                              ceria_view in, ceria_view out, ceria_error *error);

/* A colour's share of grey: by Rec. 601 for RGB, and equal for any other number of colours. */
double gray_weight(const picture *page, size_t color);

/* Adds the grey of each pixel of `samples` to the matrix of floats `gray`, which should hold zeros. */
void spawn_gray_mix(ceria_scheduler *scheduler, const picture *page, ceria_view samples, ceria_view gray);

/* Accepts all zeros. */
void free_planes(ceria_scheduler *scheduler, const plane_filter *filter);

#endif
