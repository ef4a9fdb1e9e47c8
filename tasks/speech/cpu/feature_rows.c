#include "feature_rows.h"

void take_logs(speech_log log, reals *values, size_t count, const frame_run *run, size_t first) {
    for (size_t i = count; i % LOGS_AT_ONCE; i++)
        values[i] = values[0];
    reals most = broadcast(-INFINITY), least = -most;
    for (reals *v = values; v < values + count; v += LOGS_AT_ONCE) {
        logarithms(v, LOGS_AT_ONCE, log);
        UNROLL for (size_t i = 0; i < LOGS_AT_ONCE; i++) {
            most = greater(v[i], most);
            least = lesser(v[i], least);
        }
    }
    for (size_t lane = 0; run->extremes && lane < smaller(LANES, run->frames - first); lane++)
        run->extremes[first + lane] = (speech_extremes){most[lane], least[lane]};
}

/* The last tile overlaps the one before. */
void store_rows(const reals *values, size_t width, const frame_run *run, size_t first) {
    const float *rows[LANES];
    aim_lanes(run->out + first * run->out_pitch, run->out_pitch, run->frames - first, rows);
    for (size_t i = 0; width < LANES && i < width; i++)
        for (size_t lane = 0; lane < LANES; lane++)
            ((float *)rows[lane])[i] = values[i][lane];
    for (size_t next = 0; width >= LANES && next < width; next += LANES) {
        const size_t at = smaller(next, width - LANES);
        reals tile[LANES];
        void *places[LANES];
        UNROLL for (size_t i = 0; i < LANES; i++) {
            tile[i] = values[at + i];
            places[i] = (float *)rows[i] + at;
        }
        store_transposed(tile, places);
    }
}

static void load_rows(reals *values, size_t width, const frame_run *run, size_t first) {
    const float *rows[LANES];
    aim_lanes(run->in + first * run->in_pitch, run->in_pitch, run->frames - first, rows);
    for (size_t i = 0; width < LANES && i < width; i++)
        values[i] = load_column(rows, i);
    for (size_t next = 0; width >= LANES && next < width; next += LANES) {
        const size_t at = smaller(next, width - LANES);
        reals tile[LANES];
        load_tile(rows, at, tile);
        UNROLL for (size_t i = 0; i < LANES; i++) {
            values[at + i] = tile[i];
        }
    }
}

/* Even coefficients need only the sums of mirrored bands, and odd ones their differences. */
static void find_cepstra(const speech_back *back, const float *cosines, const reals *bands, reals *cepstra) {
    for (size_t first = 0; first < back->cepstra; first += CEPSTRA_AT_ONCE) {
        reals sums[CEPSTRA_AT_ONCE] = {{0}};
        for (const reals *low = bands, *high = bands + back->bands - 1; low <= high; low++, high--) {
            const reals both[2] = {*low + *high, *low - *high};
            UNROLL for (size_t i = 0; i < CEPSTRA_AT_ONCE; i++) {
                sums[i] += both[i % 2] * cosines[i];
            }
            cosines += CEPSTRA_AT_ONCE;
        }
        UNROLL for (size_t i = 0; i < CEPSTRA_AT_ONCE; i++) {
            cepstra[first + i] = sums[i];
        }
    }
}

void store_features(const speech_back *back, reals *values, const frame_run *run, size_t first) {
    size_t width = back->bands + back->has_energy;
    if (back->cepstra) {
        reals *const cepstra = values + values_size(width);
        find_cepstra(back, (const float *)(run->tables + back->cosines_at), values + back->has_energy,
                     cepstra);
        if (back->has_energy)
            cepstra[0] = values[0];
        values = cepstra;
        width = back->cepstra;
    }
    values[width] = values[0];
    store_rows(values + back->rotates, width, run, first);
}

static void raise_in_place(size_t width, float floor, float zero, const frame_run *run) {
    for (size_t frame = 0; frame < run->frames; frame++) {
        if (run->extremes[frame].least >= floor && zero == 0)
            continue;
        float *const row = run->out + frame * run->out_pitch;
        size_t i = 0;
        for (; i + LANES <= width; i += LANES)
            *(unaligned_reals *)(row + i) = greater(broadcast(floor), *(unaligned_reals *)(row + i)) - zero;
        for (; i < width; i++)
            row[i] = (floor > row[i] ? floor : row[i]) - zero;
    }
}

static void run_back(const speech_back *back, float peak, const frame_run *run) {
    const float floor = back->has_floor ? peak - back->range : -INFINITY,
                zero = back->subtracts_peak ? peak : 0;
    const size_t width = back->bands + back->has_energy;
    if (!back->cepstra && !back->rotates) {
        raise_in_place(width, floor, zero, run);
        return;
    }
    reals *const values = run->scratch;
    for (size_t first = 0; first < run->frames; first += LANES) {
        load_rows(values, width, run, first);
        for (size_t i = 0; i < width; i++)
            values[i] = greater(broadcast(floor), values[i]) - zero;
        store_features(back, values, run, first);
    }
}

static void run_logs(speech_log log, size_t width, const frame_run *run) {
    for (size_t first = 0; first < run->frames; first += LANES) {
        load_rows(run->scratch, width, run, first);
        take_logs(log, run->scratch, width, run, first);
        store_rows(run->scratch, width, run, first);
    }
}

/* Here lanes are neighbouring features. */
static void run_delta(const speech_delta *delta, const float *in, float *out, size_t begin, size_t end) {
    const size_t width = delta->width, taps = 2 * (size_t)delta->reach + 1;
    const float *rows[2 * CERIA_MAX_DELTA_REACH + 1];
    for (size_t frame = delta->first + begin; frame < delta->first + end; frame++) {
        float *const row = out + frame * delta->out_pitch + delta->out_column;
        for (uint32_t tap = 0; tap < taps; tap++)
            rows[tap] = in + delta_source(frame, delta->frames, delta->reach, delta->keeps_within, tap) *
                                 delta->in_pitch;
        for (size_t i = 0; width < LANES && i < width; i++) {
            float sum = 0;
            for (size_t tap = 0; tap < taps; tap++)
                sum += delta->taps[tap] * rows[tap][i];
            row[i] = sum;
        }
        for (size_t next = 0; width >= LANES && next < width; next += LANES) {
            const size_t at = smaller(next, width - LANES);
            reals sum = {0};
            for (size_t tap = 0; tap < taps; tap++)
                sum += delta->taps[tap] * *(const unaligned_reals *)(rows[tap] + at);
            *(unaligned_reals *)(row + at) = sum;
        }
    }
}

const cpu_steps FOR_ISA(ceria__speech_steps) = {run_front, run_back, run_logs, run_delta};
