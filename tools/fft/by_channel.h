/* Runs a filter that takes one channel of floats on each colour of a picture in turn. */
#ifndef EXAMPLES_FFT_BY_CHANNEL_H
#define EXAMPLES_FFT_BY_CHANNEL_H

#include "command/run.h"
#include "fft/filtering.h"

typedef struct channel_filter {
    ceria_view in, out; /* matrices, which may be one */
    bool is_complex;    /* their values; only the real part of the result is kept */
    bool is_low_pass;   /* a result below zero is black; otherwise its magnitude is shown */
    computation *spawn;
    void *context;
    ceria_view floats; /* the signed result of all channels, where no other buffer can hold it */
} channel_filter;

/* Allocates `floats` if it is needed. */
void plan_channels(const filtering *work, channel_filter *filter);

ceria_status spawn_channels(const filtering *work, const channel_filter *filter, ceria_error *error);

#endif
