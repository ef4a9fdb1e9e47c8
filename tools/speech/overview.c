#include "speech/overview.h"

#include <stdlib.h>
#include <string.h>

ceria_status start_overview(overview *view, size_t width, size_t shown, bool is_complex, ceria_error *error) {
    const size_t features = shown / (1 + is_complex), rows = features < MOST_ROWS ? features : MOST_ROWS;
    *view = (overview){width, features, is_complex, rows, 0, 1, calloc(MOST_COLUMNS * rows, sizeof(double))};
    return view->cells ? CERIA_OK
                       : ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory for a picture");
}

static size_t first_feature(const overview *view, size_t row) {
    return view->rows == view->features ? row : row * view->features / view->rows;
}

static void halve(overview *view) {
    const size_t rows = view->rows, half = MOST_COLUMNS / 2;
    for (size_t column = 0; column < half; column++)
        for (size_t row = 0; row < rows; row++)
            view->cells[column * rows + row] =
                view->cells[2 * column * rows + row] + view->cells[(2 * column + 1) * rows + row];
    memset(view->cells + half * rows, 0, half * rows * sizeof *view->cells);
    view->span *= 2;
}

void add_to_overview(overview *view, ceria_frames frames) {
    for (size_t frame = 0; frame < frames.count; frame++, view->frames++) {
        if (view->frames == MOST_COLUMNS * view->span)
            halve(view);
        const float *const values = frames.rows + frame * view->width;
        double *const cells = view->cells + view->frames / view->span * view->rows;
        for (size_t row = 0, i = 0; row < view->rows; row++)
            for (const size_t end = first_feature(view, row + 1); i < end; i++)
                cells[row] += view->is_complex
                                  ? values[2 * i] * values[2 * i] + values[2 * i + 1] * values[2 * i + 1]
                                  : values[i];
    }
}

double overview_mean(const overview *view, size_t row, size_t first, size_t end) {
    const size_t start = first / view->span;
    size_t column = start;
    double sum = 0;
    do
        sum += view->cells[column++ * view->rows + row];
    while (column * view->span < end);
    const size_t reached = column * view->span < view->frames ? column * view->span : view->frames;
    return sum / (double)((reached - start * view->span) *
                          (first_feature(view, row + 1) - first_feature(view, row)));
}
