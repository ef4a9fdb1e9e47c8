#include "scheduler/measure.h"
#include "work.h"

#include <fftw3.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

_Alignas(64) item items[ITEMS];
bool has_burst;
vectors places[GROUPS], forces[GROUPS];
float *parts[PARTS];
_Alignas(64) float total[PART_LENGTH], signals[SIGNALS][2 * POINTS];
int peaks[SIGNALS];
_Alignas(64) block matrix[BLOCKS][BLOCKS];
bool has_block[BLOCKS][BLOCKS];

static fftwf_plan fftw;
static _Thread_local _Alignas(64) fftwf_complex fftw_spectrum[POINTS];

static double fraction_of(uint64_t number) {
    return (double)(hash_of(number) >> 11) * 0x1p-53;
}

void compute_item(item *result, size_t number) {
    const bool is_long = has_burst ? number - ITEMS / 2 < ITEMS / 1000 : hash_of(number) % 1000 == 0;
    uint64_t value = number;
    for (int turns = is_long ? 50 * 5000 : 50; turns > 0; turns--)
        value = hash_of(value);
    result->value = value;
}

void reset_bodies(void) {
    memset(forces, 0, sizeof forces);
    for (size_t i = 0; i < (size_t)GROUPS * GROUP_BODIES; i++) {
        places[i / GROUP_BODIES].x[i % GROUP_BODIES] = fraction_of(3 * i);
        places[i / GROUP_BODIES].y[i % GROUP_BODIES] = fraction_of(3 * i + 1);
        places[i / GROUP_BODIES].z[i % GROUP_BODIES] = fraction_of(3 * i + 2);
    }
}

void attract(const vectors *a, const vectors *b, vectors *on_a, vectors *on_b) {
    for (size_t i = 0; i < GROUP_BODIES; i++) {
        double sum_x = 0, sum_y = 0, sum_z = 0;
        for (size_t j = a == b ? i + 1 : 0; j < GROUP_BODIES; j++) {
            const double x = b->x[j] - a->x[i], y = b->y[j] - a->y[i], z = b->z[j] - a->z[i];
            const double squared = x * x + y * y + z * z + 0.01, strength = 1 / (squared * sqrt(squared));
            sum_x += strength * x;
            sum_y += strength * y;
            sum_z += strength * z;
            on_b->x[j] -= strength * x;
            on_b->y[j] -= strength * y;
            on_b->z[j] -= strength * z;
        }
        on_a->x[i] += sum_x;
        on_a->y[i] += sum_y;
        on_a->z[i] += sum_z;
    }
}

void reset_parts(void) {
    memset(total, 0, sizeof total);
    for (size_t i = 0; i < PARTS; i++)
        parts[i] = parts[i] ? parts[i] : allocate(sizeof total);
}

void fill_part(float *part, unsigned seed) {
    for (unsigned i = 0; i < PART_LENGTH; i++)
        part[i] = (float)(int)((i + seed) % 11);
}

void add_parts(const float *const *from, size_t count, float *restrict to) {
    for (size_t part = 0; part < count; part++)
        for (size_t i = 0; i < PART_LENGTH; i++)
            to[i] += from[part][i];
}

/* Signal k is a tone in bin 3 k + 1. */
void make_signals(void) {
    fftw = fftwf_plan_dft_1d(POINTS, (fftwf_complex *)signals[0], fftw_spectrum, FFTW_FORWARD, FFTW_MEASURE);
    for (size_t k = 0; k < SIGNALS; k++)
        for (size_t i = 0; i < POINTS; i++) {
            const size_t turn = (3 * k + 1) * i % POINTS;
            signals[k][2 * i] = k ? signals[0][2 * turn] : (float)cos(2 * M_PI * (double)i / POINTS);
            signals[k][2 * i + 1] = k ? signals[0][2 * turn + 1] : (float)sin(2 * M_PI * (double)i / POINTS);
        }
}

int strongest_bin(const float *spectrum) {
    size_t strongest = 0;
    float most = 0;
    for (size_t i = 0; i < POINTS; i++) {
        const float power = spectrum[2 * i] * spectrum[2 * i] + spectrum[2 * i + 1] * spectrum[2 * i + 1];
        if (power > most) {
            most = power;
            strongest = i;
        }
    }
    return (int)strongest;
}

int peak_by_fftw(size_t signal) {
    fftwf_execute_dft(fftw, (fftwf_complex *)signals[signal], fftw_spectrum);
    return strongest_bin((const float *)fftw_spectrum);
}

/* A band, and every third block of every third row. The diagonal dominates. */
void reset_matrix(void) {
    memset(matrix, 0, sizeof matrix);
    for (int y = 0; y < BLOCKS; y++)
        for (int x = 0; x < BLOCKS; x++) {
            has_block[y][x] = abs(x - y) <= 1 || (x % 3 == 0 && y % 3 == 0);
            for (int i = 0; has_block[y][x] && i < BLOCK_SIDE * BLOCK_SIDE; i++)
                matrix[y][x].at[i / BLOCK_SIDE][i % BLOCK_SIDE] =
                    x == y && i % (BLOCK_SIDE + 1) == 0
                        ? 600
                        : (float)fraction_of((uint64_t)(i * BLOCKS + y) * BLOCKS + (uint64_t)x);
            for (int k = 0; k < x && k < y; k++)
                has_block[y][x] |= has_block[y][k] && has_block[k][x];
        }
}

static void subtract_row(float *to, float factor, const float *from, size_t first) {
    for (size_t i = first; i < BLOCK_SIDE; i++)
        to[i] -= factor * from[i];
}

void factorise_block(block *diagonal) {
    for (size_t k = 0; k < BLOCK_SIDE; k++)
        for (size_t y = k + 1; y < BLOCK_SIDE; y++) {
            diagonal->at[y][k] /= diagonal->at[k][k];
            subtract_row(diagonal->at[y], diagonal->at[y][k], diagonal->at[k], k + 1);
        }
}

void solve_right(const block *restrict diagonal, block *restrict right) {
    for (size_t y = 0; y < BLOCK_SIDE; y++)
        for (size_t k = 0; k < y; k++)
            subtract_row(right->at[y], diagonal->at[y][k], right->at[k], 0);
}

void solve_below(const block *restrict diagonal, block *restrict below) {
    for (size_t k = 0; k < BLOCK_SIDE; k++)
        for (size_t y = 0; y < BLOCK_SIDE; y++) {
            below->at[y][k] /= diagonal->at[k][k];
            subtract_row(below->at[y], below->at[y][k], diagonal->at[k], k + 1);
        }
}

void subtract_product(const block *restrict left, const block *restrict above, block *restrict inner) {
    for (size_t y = 0; y < BLOCK_SIDE; y++)
        for (size_t k = 0; k < BLOCK_SIDE; k++)
            subtract_row(inner->at[y], left->at[y][k], above->at[k], 0);
}
