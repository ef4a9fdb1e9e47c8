/* The kernels of the signal plans, in both precisions. Only device_blocks.c includes this. A `stride` counts
 * the reals of one sample. Long sums are taken in runs, which keeps their rounding small. */
#ifndef CERIA_SIGNAL_DEVICE_KERNELS_H
#define CERIA_SIGNAL_DEVICE_KERNELS_H

#include "signal/block.h"

#define RUN 32U

CERIA_KERNEL(signal_join,
             (IN(uint32_t, first), IN(uint32_t, second), OUT(uint32_t, to, OVERWRITES),
              PARAM(uint64_t, first_count), PARAM(uint64_t, offset), PARAM(uint64_t, second_count)),
             { to[x] = x < first_count             ? first[x]
                       : x - offset < second_count ? second[x - offset]
                                                   : 0; });

/* NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type */

/* An index for each real of the output. `place` is that of the first output, at the raised rate. */
#define FILTER_KERNEL(real)                                                                                  \
    CERIA_KERNEL(signal_filter_##real,                                                                       \
                 (IN(real, taps), IN(real, samples), OUT(real, out, OVERWRITES), PARAM(uint64_t, place),     \
                  PARAM(uint32_t, up), PARAM(uint32_t, down), PARAM(uint32_t, phase_taps),                   \
                  PARAM(uint32_t, planes), PARAM(uint32_t, in_parts), PARAM(uint32_t, out_parts)),           \
                 {                                                                                           \
                     const uint32_t out_stride = planes * out_parts, stride = planes * in_parts;             \
                     const uint64_t output = out_stride == 1 ? x : x / out_stride,                           \
                                    at = place + output * down;                                              \
                     const uint32_t column = (uint32_t)(x - output * out_stride), part = column % out_parts; \
                     const uint64_t newest = up == 1 ? at : at / up;                                         \
                     CERIA_GLOBAL const real *tap = taps + (at - newest * up) * phase_taps * out_parts;      \
                     uint64_t from = newest * stride + (uint64_t)(column / out_parts) * in_parts;            \
                     real total = 0;                                                                         \
                     for (uint32_t first = 0; first < phase_taps; first += RUN) {                            \
                         const uint32_t count = phase_taps - first < RUN ? phase_taps - first : RUN;         \
                         real sum = 0;                                                                       \
                         for (uint32_t i = 0; i < count; i++, tap += out_parts, from -= stride) {            \
                             sum += tap[part] * samples[from];                                               \
                             if (in_parts == 2)                                                              \
                                 sum += (part ? tap[0] : -tap[1]) * samples[from + 1];                       \
                         }                                                                                   \
                         total += sum;                                                                       \
                     }                                                                                       \
                     out[x] = total;                                                                         \
                 })

/* An index for each real of a sample, in each frame. */
#define MEANS_KERNEL(real)                                                                                   \
    CERIA_KERNEL(signal_means_##real,                                                                        \
                 (IN(real, samples), OUT(real, means, OVERWRITES), PARAM(uint32_t, length),                  \
                  PARAM(uint32_t, hop), PARAM(uint32_t, stride)),                                            \
                 {                                                                                           \
                     CERIA_GLOBAL const real *const frame =                                                  \
                         samples + x / stride * hop * stride + x % stride;                                   \
                     real total = 0;                                                                         \
                     for (uint32_t first = 0; first < length; first += RUN) {                                \
                         real sum = 0;                                                                       \
                         for (uint32_t i = first; i < first + RUN && i < length; i++)                        \
                             sum += frame[(size_t)i * stride] - frame[0];                                    \
                         total += sum;                                                                       \
                     }                                                                                       \
                     means[x] = frame[0] + total / (real)length;                                             \
                 })

/* x is a real of line y. Lines past `count` are zeros. */
#define LINES_KERNEL(real)                                                                                   \
    CERIA_KERNEL(signal_lines_##real,                                                                        \
                 (IN(real, window), IN(real, samples), IN(real, means), OUT(real, lines, OVERWRITES),        \
                  PARAM(uint32_t, count), PARAM(uint32_t, length), PARAM(uint32_t, hop),                     \
                  PARAM(uint32_t, channels), PARAM(uint32_t, parts), PARAM(uint32_t, removes_mean)),         \
                 {                                                                                           \
                     const uint32_t i = (uint32_t)x / parts, part = (uint32_t)x % parts;                     \
                     const size_t frame = (uint32_t)y / channels, channel = (uint32_t)y % channels;          \
                     real value = 0;                                                                         \
                     if (y < count && i < length)                                                            \
                         value = (samples[((frame * hop + i) * channels + channel) * parts + part] -         \
                                  (removes_mean ? means[y * parts + part] : 0)) *                            \
                                 window[i];                                                                  \
                     lines[y * width + x] = value;                                                           \
                 })

/* x is a bin of a channel. Each y takes some of the frames, and keeps a sum and what its rounding lost. */
#define POWERS_KERNEL(real)                                                                                  \
    CERIA_KERNEL(signal_powers_##real,                                                                       \
                 (IN(real, bins), OUT(uint64_t, summed), OUT(real, sums), PARAM(uint64_t, frames)), {        \
                     const size_t at = 2 * (y * width + x);                                                  \
                     real sum = sums[at], lost = sums[at + 1];                                               \
                     for (size_t frame = y; frame < frames; frame += height) {                               \
                         const real re = bins[2 * (frame * width + x)],                                      \
                                    im = bins[2 * (frame * width + x) + 1];                                  \
                         const real term = re * re + im * im + lost, next = sum + term;                      \
                         lost = term - (next - sum);                                                         \
                         sum = next;                                                                         \
                     }                                                                                       \
                     sums[at] = sum;                                                                         \
                     sums[at + 1] = lost;                                                                    \
                     if (at == 0)                                                                            \
                         summed[0] += frames;                                                                \
                 })

/* Bins from 1 up to `mirrored` stand for their mirror images too. */
#define AVERAGE_KERNEL(real)                                                                                 \
    CERIA_KERNEL(signal_average_##real,                                                                      \
                 (IN(uint64_t, summed), IN(real, sums), OUT(real, out, OVERWRITES), PARAM(uint32_t, slices), \
                  PARAM(uint32_t, bins), PARAM(uint32_t, mirrored)),                                         \
                 {                                                                                           \
                     real sum = 0, lost = 0;                                                                 \
                     for (size_t at = 2 * x; at < 2 * width * slices; at += 2 * width) {                     \
                         const real term = sums[at] + (sums[at + 1] + lost), next = sum + term;              \
                         lost = term - (next - sum);                                                         \
                         sum = next;                                                                         \
                     }                                                                                       \
                     out[x] = sum * (x % bins > 0 && x % bins < mirrored ? 2 : 1) /                          \
                              (real)(summed[0] ? summed[0] : 1);                                             \
                 })

/* An index for each real of the carried sums and of the new samples after them. Those from `first` up to
 * `end` are finished, and are divided by their weight. A frame is counted from the first of the `before`
 * earlier ones.
 */
#define OVERLAP_KERNEL(real)                                                                                 \
    CERIA_KERNEL(                                                                                            \
        signal_overlap_##real,                                                                               \
        (IN(real, window), IN(real, lines), IN(real, carried), OUT(real, sums, OVERWRITES),                  \
         PARAM(uint32_t, before), PARAM(uint32_t, count), PARAM(uint32_t, first), PARAM(uint32_t, end),      \
         PARAM(uint32_t, carried_count), PARAM(uint32_t, lag), PARAM(uint32_t, length),                      \
         PARAM(uint32_t, hop), PARAM(uint32_t, fft_length), PARAM(uint32_t, channels),                       \
         PARAM(uint32_t, parts)),                                                                            \
        {                                                                                                    \
            const uint32_t stride = channels * parts, sample = (uint32_t)(x / stride);                       \
            const uint32_t column = (uint32_t)(x - (size_t)sample * stride);                                 \
            const uint32_t at = before * hop + sample - lag;                                                 \
            real sum = sample < carried_count ? carried[x] : 0, weight = 0;                                  \
            uint32_t frame = at < length ? 0 : (at - length) / hop + 1;                                      \
            for (; before * hop + sample >= lag && frame < before + count && frame * hop <= at; frame++) {   \
                const uint32_t i = at - frame * hop;                                                         \
                const size_t line = (size_t)(frame - before) * channels + column / parts;                    \
                weight += window[length + i];                                                                \
                if (frame >= before)                                                                         \
                    sum += lines[(line * fft_length + i) * parts + column % parts] * window[i];              \
            }                                                                                                \
            sums[x] = sample >= first && sample < end && weight > LEAST_WEIGHT ? sum / weight : sum;         \
        })

/* NOLINTEND(bugprone-macro-parentheses) */

#define IN_BOTH_PRECISIONS(KERNEL)                                                                           \
    KERNEL(float);                                                                                           \
    KERNEL(double)

IN_BOTH_PRECISIONS(FILTER_KERNEL);
IN_BOTH_PRECISIONS(MEANS_KERNEL);
IN_BOTH_PRECISIONS(LINES_KERNEL);
IN_BOTH_PRECISIONS(POWERS_KERNEL);
IN_BOTH_PRECISIONS(AVERAGE_KERNEL);
IN_BOTH_PRECISIONS(OVERLAP_KERNEL);

#endif
