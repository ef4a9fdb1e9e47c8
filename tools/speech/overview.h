/* Features of any length, shrunk as they come to what a picture can show. */
#ifndef TOOLS_SPEECH_OVERVIEW_H
#define TOOLS_SPEECH_OVERVIEW_H

#include <ceria/speech.h>

enum { MOST_COLUMNS = 2048, MOST_ROWS = 480 };

/* A cell sums the values of `span` frames and a few neighbouring features. */
typedef struct overview {
    size_t width, features; /* floats in a frame, and the values among them that are shown */
    bool is_complex;        /* values are pairs, whose squared magnitudes are shown */
    size_t rows, frames, span;
    double *cells; /* [column][row], for free() */
} overview;

ceria_status start_overview(overview *view, size_t width, size_t shown, bool is_complex, ceria_error *error);
void add_to_overview(overview *view, ceria_frames frames);

/* The mean of the cells of one row that hold any of the frames from `first` up to `end`. */
double overview_mean(const overview *view, size_t row, size_t first, size_t end);

#endif
