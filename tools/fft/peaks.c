#include "fft/peaks.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* A bin of pure noise is 5 times the median once in 30 million. */
static const float LEAST_PROMINENCE = 5;

/* Peaks below this share of the strongest are not worth a notch, and those below the second share of
 * frequency zero are rounding error. */
static const float LEAST_SHARE_OF_STRONGEST = 0.02F, LEAST_SHARE_OF_MEAN = 1e-7F;

/* The surroundings are this many bins away: beyond most of a peak's own leakage. */
enum { NEAR = 4, FAR = 9 };

typedef struct grid {
    const float *bins;
    long width, height;
} grid;

static long wrap(long index, long side) {
    return index >= 0 && index < side ? index : (index % side + side) % side;
}

/* `kx` and `ky` count from frequency zero. */
static float bin_at(const grid *self, long kx, long ky) {
    return self->bins[wrap(ky + self->height / 2, self->height) * self->width +
                      wrap(kx + self->width / 2, self->width)];
}

static int compare_floats(const void *left, const void *right) {
    const float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

float nth_smallest(float *values, size_t count, size_t n) {
    qsort(values, count, sizeof *values, compare_floats);
    return values[n];
}

static bool is_local_maximum(const grid *self, long kx, long ky) {
    const float own = bin_at(self, kx, ky);
    for (long dy = -1; dy <= 1; dy++)
        for (long dx = -1; dx <= 1; dx++)
            if (bin_at(self, kx + dx, ky + dy) > own)
                return false;
    return true;
}

/* True if most of the surroundings on a line through the bin are below `limit`. Where the line passes between
 * two bins, the larger counts. The line's direction is `dx` and `dy`, of which the longer must be 1 or -1. */
static bool is_line_below(const grid *self, long kx, long ky, double dx, double dy, float limit) {
    int lower = 0;
    for (long step = -FAR; step <= FAR; step++) {
        const double x = (double)step * dx, y = (double)step * dy;
        lower += labs(step) >= NEAR && bin_at(self, kx + (long)floor(x), ky + (long)floor(y)) < limit &&
                 bin_at(self, kx + (long)ceil(x), ky + (long)ceil(y)) < limit;
    }
    return lower > FAR - NEAR + 1;
}

/* The picture's border leaves bright streaks along the axes, and each straight edge in the picture leaves one
 * through frequency zero. So a peak must stand above its row, its column and the line towards zero. */
static bool stands_out(const grid *self, long kx, long ky) {
    const float limit = bin_at(self, kx, ky) / LEAST_PROMINENCE;
    const bool is_wide = self->width > FAR, is_tall = self->height > FAR;
    if (!is_wide || !is_tall)
        return (is_wide || is_tall) && is_line_below(self, kx, ky, is_wide, is_tall, limit);
    const double longer = (double)(kx > labs(ky) ? kx : labs(ky));
    return is_line_below(self, kx, ky, 1, 0, limit) && is_line_below(self, kx, ky, 0, 1, limit) &&
           is_line_below(self, kx, ky, (double)kx / longer, (double)ky / longer, limit);
}

/* A wave between two bins gives them magnitudes in inverse proportion to its distance from each. A wave on
 * a bin has only the picture's own content on either side, which must not move it. */
static double refine(float before, float own, float after, long bin, long side) {
    const float larger = fmaxf(before, after);
    const bool is_between = larger > 0.05F * own && before != after;
    const double shift = is_between ? copysignf(larger / (own + larger), after - before) : 0;
    return fmin(fmax(((double)bin + shift) / (double)side, -0.5), 0.5);
}

static peak describe_peak(const grid *self, long kx, long ky) {
    const float own = bin_at(self, kx, ky);
    const double fx = refine(bin_at(self, kx - 1, ky), own, bin_at(self, kx + 1, ky), kx, self->width);
    const double fy = refine(bin_at(self, kx, ky - 1), own, bin_at(self, kx, ky + 1), ky, self->height);
    return fx < 0 ? (peak){-fx, 0 - fy, own} : (peak){fx, fy, own};
}

static bool is_near(const grid *self, peak a, double fx, double fy) {
    return fabs(remainder(a.fx - fx, 1)) * (double)self->width < 1.5 &&
           fabs(remainder(a.fy - fy, 1)) * (double)self->height < 1.5;
}

/* Keeps the list sorted, and returns its new length. */
static size_t insert(const grid *self, peak *peaks, size_t count, peak found) {
    for (size_t i = 0; i < count; i++)
        if (is_near(self, peaks[i], found.fx, found.fy) || is_near(self, peaks[i], -found.fx, -found.fy))
            return count;
    size_t place = count < MAX_PEAKS ? count++ : count - 1;
    for (; place > 0 && peaks[place - 1].magnitude < found.magnitude; place--)
        peaks[place] = peaks[place - 1];
    peaks[place] = found;
    return count;
}

size_t find_peaks(const float *bins, size_t width, size_t height, peak peaks[MAX_PEAKS]) {
    const grid self = {bins, (long)width, (long)height};
    float least = LEAST_SHARE_OF_MEAN * bin_at(&self, 0, 0);
    size_t count = 0;
    for (long row = 0; row < self.height; row++) {
        const long ky = row <= self.height / 2 ? row : row - self.height;
        for (long kx = 0; kx <= self.width / 2; kx++) {
            /* One or two waves across the picture are its lighting, not a pattern. */
            if (bin_at(&self, kx, ky) <= least || (kx <= 2 && labs(ky) <= 2) ||
                !is_local_maximum(&self, kx, ky) || !stands_out(&self, kx, ky))
                continue;
            count = insert(&self, peaks, count, describe_peak(&self, kx, ky));
            least = fmaxf(least, count == MAX_PEAKS ? peaks[count - 1].magnitude
                                                    : LEAST_SHARE_OF_STRONGEST * peaks[0].magnitude);
        }
    }
    while (count > 0 && peaks[count - 1].magnitude < LEAST_SHARE_OF_STRONGEST * peaks[0].magnitude)
        count--;
    return count;
}
