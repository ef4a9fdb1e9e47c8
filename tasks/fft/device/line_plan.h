/* Plans how a work-group transforms lines with line.cl, which sees the members as constants in capitals. */
#ifndef CERIA_FFT_DEVICE_LINE_PLAN_H
#define CERIA_FFT_DEVICE_LINE_PLAN_H

#include "common/sizes.h"

#include <ceria.h>

enum { DEVICE_MAX_RADIX = 20, DEVICE_MAX_STAGES = 5 };

/* A GPU reads memory in aligned runs, and leaves out the sectors of them that nobody needs. */
enum { RUN_BYTES = 128, SECTOR_BYTES = 32 };

/* What the caller's kernel needs of a group. */
typedef struct device_constraints {
    uint16_t real_bytes;
    uint16_t lines;          /* at least so many, if there is room for them */
    uint16_t across;         /* neighbouring items take neighbouring lines, and not neighbouring points */
    uint16_t may_take_turns; /* it needs no local memory but for the exchanges: see `line_turns` */
} device_constraints;

typedef struct device_line {
    device_constraints constraints;
    uint16_t max_group_size;
    uint16_t length; /* of the transform */
    uint16_t size;   /* of the network: the length, or more when the line is chirped */
    uint16_t stages, radix[DEVICE_MAX_STAGES];
    uint16_t items, slots; /* work-items for one line, and the points that each can hold */
    uint16_t lines;        /* in one group; a power of two */
    uint16_t split;        /* cells of local memory are real, which halves it, and not complex */
    uint16_t
        line_turns; /* 2 if local memory holds only half of the lines at a time, or half of the only one */
    uint16_t line_pitch; /* cells for one line */
    /* After each stage but the last: cells from one short transform to the next, or when negative, from
     * one bin of them all to the next. */
    int16_t pitch[DEVICE_MAX_STAGES - 1];
} device_line;

/* The size of the convolution that transforms a length with a large prime factor. */
size_t ceria__device_chirp_size(size_t length);

/* Returns false when no group of the device can hold such a line. */
bool ceria__device_plan_line(size_t length, device_constraints constraints, const ceria_device_info *device,
                             device_line *line);

/* Where the twiddles start among a line's tables: after the chirp and its response, if it has them. */
static inline size_t device_twiddles_at(const device_line *line) {
    return line->size == line->length ? 0 : 2 * (size_t)line->size;
}

#endif
