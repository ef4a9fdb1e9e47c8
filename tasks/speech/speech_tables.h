/* The tables of a config that the CPU and devices share. */
#ifndef CERIA_SPEECH_TABLES_H
#define CERIA_SPEECH_TABLES_H

#include "common/arena.h"
#include "speech_config.h"

/* The bands' edges and peaks cut the bins into bands + 1 segments. The bins of segment s lie on the rising
 * side of band s and on the falling side of band s - 1. A table holds the first bin of each, and the end of
 * the last. */
typedef struct mel_slopes {
    float rising, falling;
} mel_slopes;

/* Takes the window, the segments, the slopes and the cosines from `memory`, and notes their places. */
void ceria__speech_tabulate(speech_config *config, arena *memory);

#endif
