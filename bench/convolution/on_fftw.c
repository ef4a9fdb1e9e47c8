/* Convolution as an expert would write it on FFTW's interface, which MKL has too, with the kernel's spectrum
 * made beforehand. It times one transform of each good padded size and overlap-save with each likely block,
 * and keeps the fastest. */
#include "peers/contest.h"
#include "problem.h"

#include <assert.h>
#include <err.h>
#include <fftw3.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#ifdef IN_DOUBLE
#define FFTW(name) fftw_##name
#else
#define FFTW(name) fftwf_##name
#endif

enum { MAX_THREADS = 256, PAGE = 4096 };

/* A 1-D problem is one row. */
typedef struct axis {
    size_t samples, taps, length; /* of the input, the kernel and the transform */
    size_t tiles, step;           /* each tile gives `step` outputs, */
    size_t lead, skip;            /* from a window that starts `lead` earlier, after `skip` that wrapped */
} axis;

typedef struct workspace {
    real *values, *bins;
    FFTW(plan) forward, inverse;
} workspace;

typedef struct peer_convolution {
    axis axes[AXES];
    size_t parts; /* 2: two tiles go through one complex transform; 1: one through a real transform */
    size_t pitch, bin_count;
    int tile_threads, inner_threads; /* one of them is 1 */
    const real *in;
    real *out, *spectrum;
    double seconds; /* in its trial */
    workspace spaces[MAX_THREADS];
} peer_convolution;

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* What wraps around may land on outputs that are not kept. */
static size_t whole_length(axis along) {
    return along.samples + along.taps / 2 > along.taps ? along.samples + along.taps / 2 : along.taps;
}

static axis cut_into_tiles(axis along, size_t length) {
    assert(along.samples > 0 && length >= along.taps);
    const bool is_whole = length >= whole_length(along);
    along.length = length;
    along.step = is_whole ? along.samples : length - along.taps + 1;
    along.tiles = (along.samples + along.step - 1) / along.step;
    along.lead = is_whole ? 0 : along.taps / 2;
    along.skip = along.lead + (along.taps - 1) / 2;
    return along;
}

/* ---- Running ---- */

/* Row `y` of a tile's window, or NULL where it lies outside the input. Columns `*first` to `*end` lie inside.
 */
static const real *window_row(const peer_convolution *self, size_t tile, size_t y, size_t *first,
                              size_t *end) {
    const axis *const down = &self->axes[Y], *const across = &self->axes[X];
    const size_t row = tile / across->tiles * down->step + y - down->lead,
                 left = tile % across->tiles * across->step;
    *first = *end = 0;
    if (tile >= down->tiles * across->tiles || row >= down->samples)
        return NULL;
    *first = across->lead > left ? across->lead - left : 0;
    *end = smaller(across->length, across->samples + across->lead - left);
    return self->in + row * across->samples + (left + *first - across->lead);
}

/* Does columns `from` to `to` of row `y`, for the one or two tiles that start at `tile`. */
typedef void step(const peer_convolution *self, const workspace *space, size_t tile, size_t y, size_t from,
                  size_t to);

static void gather(const peer_convolution *self, const workspace *space, size_t tile, size_t y, size_t from,
                   size_t to) {
    size_t first[2] = {0}, end[2] = {0};
    const real *rows[2] = {NULL};
    for (size_t part = 0; part < self->parts; part++)
        rows[part] = window_row(self, tile + part, y, &first[part], &end[part]);
    real *restrict const values = space->values + y * self->pitch;

    if (self->parts == 2 && rows[0] && rows[1] && first[0] + first[1] == 0 && smaller(end[0], end[1]) >= to) {
        for (size_t x = from; x < to; x++) {
            values[2 * x] = rows[0][x];
            values[2 * x + 1] = rows[1][x];
        }
        return;
    }
    for (size_t part = 0; part < self->parts; part++) {
        const size_t start = smaller(to, first[part] > from ? first[part] : from);
        const size_t stop = smaller(to, end[part] > start ? end[part] : start);
        if (self->parts == 1) {
            memset(values + from, 0, (start - from) * sizeof *values);
            if (rows[0] && start < stop)
                memcpy(values + start, rows[0] + (start - first[0]), (stop - start) * sizeof *values);
            memset(values + stop, 0, (to - stop) * sizeof *values);
            continue;
        }
        for (size_t x = from; x < start; x++)
            values[2 * x + part] = 0;
        for (size_t x = start; rows[part] && x < stop; x++)
            values[2 * x + part] = rows[part][x - first[part]];
        for (size_t x = stop; x < to; x++)
            values[2 * x + part] = 0;
    }
}

static void scatter(const peer_convolution *self, const workspace *space, size_t tile, size_t y, size_t from,
                    size_t to) {
    const axis *const down = &self->axes[Y], *const across = &self->axes[X];
    for (size_t part = 0; part < self->parts; part++) {
        const size_t row = (tile + part) / across->tiles * down->step + y;
        const size_t left = (tile + part) % across->tiles * across->step,
                     stop = smaller(to, across->samples - left);
        if (row >= down->samples || from >= stop)
            continue;
        real *restrict const out = self->out + row * across->samples + left;
        const real *const values =
            space->values + (y + down->skip) * self->pitch + self->parts * across->skip + part;
        if (self->parts == 1)
            memcpy(out + from, values + from, (stop - from) * sizeof *out);
        else
            for (size_t x = from; x < stop; x++)
                out[x] = values[2 * x];
    }
}

static void multiply(const peer_convolution *self, const workspace *space, size_t tile, size_t y, size_t from,
                     size_t to) {
    (void)tile, (void)y;
    real *restrict const bins = space->bins;
    const real *restrict const gains = self->spectrum;
    for (size_t i = 2 * from; i < 2 * to; i += 2) {
        const real re = bins[i], im = bins[i + 1];
        bins[i] = re * gains[i] - im * gains[i + 1];
        bins[i + 1] = re * gains[i + 1] + im * gains[i];
    }
}

static void do_step(step *body, const peer_convolution *self, const workspace *space, size_t tile,
                    size_t rows, size_t columns) {
    if (self->inner_threads == 1) {
        for (size_t y = 0; y < rows; y++)
            body(self, space, tile, y, 0, columns);
        return;
    }
    const size_t pieces = rows == 1 ? (size_t)self->inner_threads : 1;
#pragma omp parallel for
    for (size_t i = 0; i < rows * pieces; i++)
        body(self, space, tile, i / pieces, i % pieces * columns / pieces,
             (i % pieces + 1) * columns / pieces);
}

static void convolve_tile(const peer_convolution *self, const workspace *space, size_t tile) {
    do_step(gather, self, space, tile, self->axes[Y].length, self->axes[X].length);
    FFTW(execute)(space->forward);
    do_step(multiply, self, space, tile, 1, self->bin_count);
    FFTW(execute)(space->inverse);
    do_step(scatter, self, space, tile, self->axes[Y].step, self->axes[X].step);
}

static void run_peer_convolution(const void *convolution) {
    const peer_convolution *const self = convolution;
    const size_t tiles = self->axes[Y].tiles * self->axes[X].tiles;
    if (self->tile_threads == 1) {
        for (size_t tile = 0; tile < tiles; tile += self->parts)
            convolve_tile(self, self->spaces, tile);
        return;
    }
#pragma omp parallel for
    for (size_t tile = 0; tile < tiles; tile += self->parts)
        convolve_tile(self, &self->spaces[omp_get_thread_num()], tile);
}

/* ---- Planning ---- */

/* Short lines are fastest out of place, and all else in place. */
static workspace make_workspace(const peer_convolution *self) {
    const int rank = self->axes[Y].length > 1 ? 2 : 1;
    const int both[] = {(int)self->axes[Y].length, (int)self->axes[X].length}, *const sizes =
                                                                                   both + AXES - rank;
    const size_t count = 2 * self->bin_count, gap = (count + PAGE - 1) / PAGE * PAGE + 64;
    const bool is_apart = rank == 1 && count <= 1 << 16;
    real *const memory = allocate_huge((is_apart * gap + count) * sizeof *memory);
    workspace space = {.values = memory, .bins = memory + is_apart * gap};
    void *const values = space.values, *const bins = space.bins;
    if (self->parts == 2) {
        space.forward =
            FFTW(plan_dft)(rank, sizes, values, bins, FFTW_FORWARD, FFTW_MEASURE | FFTW_DESTROY_INPUT);
        space.inverse =
            FFTW(plan_dft)(rank, sizes, bins, values, FFTW_BACKWARD, FFTW_MEASURE | FFTW_DESTROY_INPUT);
    } else {
        space.forward = FFTW(plan_dft_r2c)(rank, sizes, values, bins, FFTW_MEASURE | FFTW_DESTROY_INPUT);
        space.inverse = FFTW(plan_dft_c2r)(rank, sizes, bins, values, FFTW_MEASURE);
    }
    if (!space.forward || !space.inverse)
        errx(1, "the peer cannot plan %dx%d", both[Y], both[X]);
    return space;
}

static void take_kernel_spectrum(peer_convolution *self, const real *kernel) {
    const workspace *const space = self->spaces;
    const size_t bytes = 2 * self->bin_count * sizeof(real), taps = self->axes[X].taps;
    memset(space->values, 0, bytes);
    for (size_t i = 0; i < self->axes[Y].taps * taps; i++)
        space->values[i / taps * self->pitch + i % taps * self->parts] =
            kernel[i] / (real)(self->axes[Y].length * self->axes[X].length);
    FFTW(execute)(space->forward);
    self->spectrum = memcpy(allocate_huge(bytes), space->bins, bytes);
}

static peer_convolution *plan_one(const peer_convolution *job, const real *kernel, const size_t *lengths,
                                  size_t parts, int threads) {
    peer_convolution *const self = memcpy(allocate_huge(sizeof *self), job, sizeof *self);
    for (size_t i = 0; i < AXES; i++)
        self->axes[i] = cut_into_tiles(job->axes[i], lengths[i]);
    const bool has_tiles_for_all = self->axes[Y].tiles * self->axes[X].tiles >= parts * (size_t)threads;
    self->tile_threads = has_tiles_for_all ? threads : 1;
    self->inner_threads = has_tiles_for_all ? 1 : threads;
    self->parts = parts;
    self->pitch = 2 * (parts == 2 ? lengths[X] : lengths[X] / 2 + 1);
    self->bin_count = lengths[Y] * self->pitch / 2;

    omp_set_num_threads(self->inner_threads);
    FFTW(plan_with_nthreads)(self->inner_threads);
    self->spaces[0] = make_workspace(self);
    for (int thread = 1; thread < self->tile_threads; thread++)
        self->spaces[thread] = make_workspace(self);
    take_kernel_spectrum(self, kernel);
    omp_set_num_threads(threads);
    return self;
}

static void free_peer_convolution(peer_convolution *self) {
    for (int thread = 0; self && thread < self->tile_threads; thread++) {
        FFTW(destroy_plan)(self->spaces[thread].forward);
        FFTW(destroy_plan)(self->spaces[thread].inverse);
        free(self->spaces[thread].values);
    }
    if (self)
        free(self->spectrum);
    free(self);
}

/* The first multiple of `unit` from `least` on whose other factors are at most `largest_factor`. */
static size_t good_length(size_t least, size_t unit, size_t largest_factor) {
    for (size_t length = (least + unit - 1) / unit * unit; least > 1; length += unit) {
        size_t rest = length;
        for (size_t factor = 2; factor <= largest_factor; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return length;
    }
    return 1;
}

enum { WHOLE_CHOICES = 4, CHOICES = WHOLE_CHOICES + 6 };

static size_t choose_length(axis along, size_t choice) {
    static const size_t wholes[WHOLE_CHOICES][2] = {{2, 7}, {16, 5}, {64, 3}, {2, 2}};
    if (choice < WHOLE_CHOICES)
        return good_length(whole_length(along), wholes[choice][0], wholes[choice][1]);
    const size_t block = good_length(along.taps + along.taps / 2, 16, 2) << (choice - WHOLE_CHOICES);
    return smaller(block, good_length(whole_length(along), wholes[1][0], wholes[1][1]));
}

static double shortest_run(const peer_convolution *candidate) {
    double shortest = INFINITY;
    const double start = omp_get_wtime();
    for (int run = 0; run < 2 || omp_get_wtime() - start < 0.01; run++) {
        const double before = omp_get_wtime();
        run_peer_convolution(candidate);
        shortest = fmin(shortest, omp_get_wtime() - before);
    }
    return shortest;
}

/* Compares some outputs with the plain sum: see bench/peers/mkl_any_maker.c. */
static bool is_right(const peer_convolution *self, const real *kernel) {
    const axis down = self->axes[Y], across = self->axes[X];
    const size_t count = down.samples * across.samples, taps = down.taps * across.taps;
    for (size_t i = 0; i < count; i += count / 16 + 1) {
        double sum = 0;
        for (size_t tap = 0; tap < taps; tap++) {
            const size_t y = i / across.samples + (down.taps - 1) / 2 - tap / across.taps;
            const size_t x = i % across.samples + (across.taps - 1) / 2 - tap % across.taps;
            sum += y < down.samples && x < across.samples
                       ? (double)kernel[tap] * self->in[y * across.samples + x]
                       : 0;
        }
        if (!(fabs(self->out[i] - sum) < 100 * EPSILON))
            return false;
    }
    return true;
}

static peer_convolution *keep_faster(peer_convolution *best, peer_convolution *candidate) {
    if (best && best->seconds <= candidate->seconds) {
        free_peer_convolution(candidate);
        return best;
    }
    free_peer_convolution(best);
    return candidate;
}

size_t plan_ways(const problem *work, int threads, way ways[MAX_WAYS]) {
    if (work->channels > 1 || work->is_8_bit)
        return 0;
    FFTW(init_threads)();
    FFTW(set_timelimit)(planning_seconds());
    if (threads > MAX_THREADS)
        errx(2, "more than %d threads", MAX_THREADS);
    peer_convolution job = {.in = work->in, .out = allocate_output(work->bytes)}, *best = NULL;
    for (size_t i = 0; i < AXES; i++)
        job.axes[i] = (axis){.samples = work->shape[i], .taps = work->taps[i]};

    size_t lengths[CHOICES][AXES];
    for (size_t choice = 0; choice < CHOICES; choice++) {
        bool is_new = true, is_whole = true;
        for (size_t i = 0; i < AXES; i++) {
            lengths[choice][i] = choose_length(job.axes[i], choice);
            is_whole &= lengths[choice][i] >= whole_length(job.axes[i]);
        }
        for (size_t earlier = 0; earlier < choice; earlier++)
            is_new &= memcmp(lengths[earlier], lengths[choice], sizeof *lengths) != 0;
        /* Beside so short a kernel one long transform stands no chance, and it takes long to plan. */
        const bool is_hopeless =
            is_whole && choice < WHOLE_CHOICES && work->count > 2000 * work->taps[Y] * work->taps[X];

        for (size_t parts = 1; is_new && !is_hopeless && parts <= (is_whole ? 1 : 2); parts++) {
            peer_convolution *const candidate = plan_one(&job, work->kernel, lengths[choice], parts, threads);
            candidate->seconds = shortest_run(candidate);
            if (!is_right(candidate, work->kernel)) {
                warnx("%s: wrong with transforms of %zux%zu, which are left out", work->name,
                      lengths[choice][Y], lengths[choice][X]);
                candidate->seconds = INFINITY;
            }
            best = keep_faster(best, candidate);
        }
    }
    ways[0] = (way){run_peer_convolution, best, .out = job.out};
    return 1;
}
