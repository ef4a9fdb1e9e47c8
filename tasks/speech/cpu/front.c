/* The front step on the CPU: LANES frames at a time go from samples to a row without leaving the cache. */
#include "feature_rows.h"
#include "frame_spectra.h"
#include "speech/speech_tables.h"

#include <string.h>

static const float SHORT_SCALE = 1.0F / 32768;

/* ---- Samples ---- */

static void copy_inside(const speech_front *front, const void *clip, size_t first, size_t count,
                        float *restrict to) {
    if (!front->is_short) {
        memcpy(to, (const float *)clip + first, count * sizeof *to);
        return;
    }
    const int16_t *restrict const from = (const int16_t *)clip + first;
    for (size_t i = 0; i < count; i++)
        to[i] = (float)from[i] * SHORT_SCALE;
}

static void copy_samples(const speech_front *front, run_samples from, size_t count, float *to) {
    for (size_t done = 0, step; done < count; done += step) {
        const int64_t at = from.start + (int64_t)done;
        const int64_t length = (int64_t)from.length;
        const int64_t zeros_end = front->edge != EDGE_ZEROS ? length + (int64_t)front->padding
                                  : at < 0                  ? 0
                                                            : INT64_MAX;
        if (at >= 0 && at < length) {
            step = smaller(count - done, (size_t)(length - at));
            copy_inside(front, from.clip, (size_t)at, step, to + done);
        } else if (front->edge == EDGE_ZEROS || (at >= length && at < zeros_end)) {
            step = smaller(count - done, (size_t)(zeros_end - at));
            memset(to + done, 0, step * sizeof *to);
        } else {
            const int64_t index = sample_index(at, from.length, front->padding, front->edge);
            step = 1;
            to[done] = index < 0         ? 0
                       : front->is_short ? (float)((const int16_t *)from.clip)[index] * SHORT_SCALE
                                         : ((const float *)from.clip)[index];
        }
    }
}

/* Points each lane at its frame as floats: in the clip if it lies there as such, and otherwise in `room`. */
static void find_frames(const speech_front *front, run_samples from, size_t frames, float *room,
                        const float *rows[LANES]) {
    const size_t span = (frames - 1) * front->hop + front->length;
    if (!front->is_short && from.start >= 0 && (size_t)from.start + span <= from.length) {
        aim_lanes((const float *)from.clip + from.start, front->hop, frames, rows);
        return;
    }
    const bool overlap = front->hop <= front->length;
    for (size_t part = 0; part < (overlap ? 1 : frames); part++, from.start += front->hop)
        copy_samples(front, from, overlap ? span : front->length, room + part * front->length);
    aim_lanes(room, smaller(front->hop, front->length), frames, rows);
}

static reals find_means(const float *const rows[LANES], size_t length) {
    reals sums[LANES] = {{0}}, total = {0};
    const float *sum_rows[LANES];
    size_t at = 0;
    for (; at + LANES <= length; at += LANES) {
        UNROLL for (size_t lane = 0; lane < LANES; lane++) {
            sums[lane] += *(const unaligned_reals *)(rows[lane] + at);
        }
    }
    reals kept[LANES];
    UNROLL for (size_t lane = 0; lane < LANES; lane++) {
        kept[lane] = sums[lane];
        sum_rows[lane] = (const float *)&kept[lane];
    }
    load_tile(sum_rows, 0, sums);
    UNROLL for (size_t i = 0; i < LANES; i++) {
        total += sums[i];
    }
    for (; at < length; at++)
        total += load_column(rows, at);
    return total / (float)length;
}

/* Kaldi's treatment of a frame, carried from one sample to the next. */
typedef struct shaping {
    reals mean, before, energy[2];
    float preemphasis;
} shaping;

INLINE reals shaped(reals sample, float window, shaping *state, unsigned energy, size_t turn) {
    if (!state)
        return sample * window;
    const reals level = sample - state->mean, result = (level - state->preemphasis * state->before) * window;
    state->before = level;
    if (energy != ENERGY_NONE)
        state->energy[turn % 2] += energy == ENERGY_RAW ? level * level : result * result;
    return result;
}

INLINE void place_samples(const float *const given[LANES], size_t length, const float *window,
                          const uint32_t *place, reals *places, shaping *state, unsigned energy) {
    const float *rows[LANES];
    memcpy(rows, given, sizeof rows);
    size_t at = 0;
    for (; at + LANES <= length; at += LANES) {
        reals tile[LANES];
        load_tile(rows, at, tile);
        UNROLL for (size_t i = 0; i < LANES; i++) {
            places[place[at + i]] = shaped(tile[i], window[at + i], state, energy, i);
        }
    }
    for (; at < length; at++)
        places[place[at]] = shaped(load_column(given, at), window[at], state, energy, 0);
}

/* Returns the frames' energies, if they are wanted. */
static reals place_frames(const frame_plan *plan, const speech_front *front, const float *window,
                          const float *const rows[LANES], reals *places) {
    const uint32_t *const place = plan->sample_place;
    for (size_t at = front->length; at < front->size; at++)
        places[place[at]] = (reals){0};
    if (!front->removes_mean && front->preemphasis == 0 && front->energy == ENERGY_NONE) {
        place_samples(rows, front->length, window, place, places, NULL, ENERGY_NONE);
        return (reals){0};
    }
    shaping state = {.mean = front->removes_mean ? find_means(rows, front->length) : (reals){0},
                     .preemphasis = front->preemphasis};
    state.before = load_column(rows, 0) - state.mean;
    if (front->energy == ENERGY_NONE)
        place_samples(rows, front->length, window, place, places, &state, ENERGY_NONE);
    else if (front->energy == ENERGY_RAW)
        place_samples(rows, front->length, window, place, places, &state, ENERGY_RAW);
    else
        place_samples(rows, front->length, window, place, places, &state, ENERGY_WINDOWED);
    return state.energy[0] + state.energy[1];
}

/* ---- Bins ---- */

static void raise_squares(const frame_plan *plan, const speech_front *front, reals *places) {
    for (size_t bin = 0; bin < bins_of(front); bin++) {
        reals *const squares = places + plan->bin_place[bin];
        if (front->power == 1)
            *squares = square_roots(*squares);
        else
            for (size_t lane = 0; lane < LANES; lane++)
                (*squares)[lane] = powf((*squares)[lane], front->power / 2);
    }
}

static void sort_bins(const frame_plan *plan, const speech_front *front, const reals *places, reals *values) {
    for (size_t bin = 0, line = 0; bin < bins_of(front);
         bin++, line = line + 1 < plan->radix ? line + 1 : 0) {
        const reals *const parts = places + plan->bin_place[bin];
        *values++ = parts[0];
        if (front->power == 0)
            *values++ = line < plan->lines ? parts[1] : -parts[1];
    }
}

/* Each bin is loaded once, for the two bands that it is in. `bands[-1]` is overwritten. */
static void sum_bands(const frame_plan *plan, const speech_front *front, const char *tables,
                      const reals *places, reals *bands) {
    const uint32_t *const segments = (const uint32_t *)(tables + front->segments_at), *const place =
                                                                                          plan->bin_place;
    const mel_slopes *const slopes = (const mel_slopes *)(tables + front->slopes_at);
    reals rising = {0};
    size_t bin = segments[0];
    for (size_t segment = 0; segment <= front->bands; segment++) {
        const size_t end = segments[segment + 1];
        reals falling = rising;
        rising = (reals){0};
        for (; bin + 2 <= end; bin += 2) {
            const reals first = places[place[bin]], second = places[place[bin + 1]];
            rising += first * slopes[bin].rising + second * slopes[bin + 1].rising;
            falling += first * slopes[bin].falling + second * slopes[bin + 1].falling;
        }
        if (bin < end) {
            rising += places[place[bin]] * slopes[bin].rising;
            falling += places[place[bin]] * slopes[bin].falling;
            bin++;
        }
        bands[(ptrdiff_t)segment - 1] = falling;
    }
}

/* ---- The step ---- */

/* The samples that only the next frames need, and this block's rows. */
static prefetcher look_ahead(const frame_plan *plan, const speech_front *front, run_samples from,
                             const frame_run *run, size_t first, region regions[2]) {
    const size_t bytes = front->is_short ? sizeof(int16_t) : sizeof(float), step = LANES * (size_t)front->hop;
    const int64_t next = from.start + (int64_t)(step - front->hop + front->length);
    const bool has_next = next >= 0 && (size_t)next < from.length && front->hop <= front->length;
    regions[0] = (region){(const char *)from.clip + (has_next ? (size_t)next * bytes : 0),
                          smaller(step, from.length - (size_t)next) * bytes, 0, has_next};
    regions[1] = (region){(const char *)(run->out + first * run->out_pitch),
                          smaller(LANES, run->frames - first) * run->out_pitch * sizeof(float), 0, 1};
    return prefetch_over(plan->radix * plan->columns * 7 / 8, regions, 2);
}

void run_front(const frame_plan *plan, const speech_front *front, const speech_back *back, run_samples from,
               const frame_run *run) {
    const size_t width = front_width(front), has_energy = front->energy != ENERGY_NONE;
    reals *const places = run->scratch, *const values = places + places_size(plan) + 1;
    float *const room = (float *)(values + 2 * values_size(width));
    for (size_t first = 0; first < run->frames; first += LANES, from.start += LANES * (int64_t)front->hop) {
        const float *rows[LANES];
        region regions[2];
        prefetcher ahead = look_ahead(plan, front, from, run, first, regions);
        find_frames(front, from, smaller(LANES, run->frames - first), room, rows);
        const reals energy =
            place_frames(plan, front, (const float *)(run->tables + front->window_at), rows, places);
        transform_frames(plan, places, front->power > 0, &ahead);
        if (front->power > 0 && front->power != 2)
            raise_squares(plan, front, places);
        if (front->bands)
            sum_bands(plan, front, run->tables, places, values + has_energy);
        else
            sort_bins(plan, front, places, values);
        if (front->band_log.scale != 0)
            take_logs(front->band_log, values + has_energy, front->bands, run, first);
        if (has_energy) {
            values[0] = energy;
            logarithms(values, 1, front->energy_log);
        }
        if (back && front->bands)
            store_features(back, values, run, first);
        else
            store_rows(values, width, run, first);
    }
}
