/* The groups of the device benchmark. Every call exits on failure. */
#ifndef BENCH_DEVICES_GROUPS_H
#define BENCH_DEVICES_GROUPS_H

#include "peers/contest.h"

#include <err.h>
#include <stdio.h>

void time_chain(void);
void time_copies(void);
void time_overlap(void);
void time_any(size_t kibibytes);
void time_any_with_mock(size_t kibibytes);
void time_split(void);
void time_stream(void);
void time_streamed_volume(void);

/* main.c */

extern const ceria_task step; /* v = 3 v + 1, on words */

ceria_scheduler *open_scheduler(ceria_options options);
void spawn_step(ceria_scheduler *scheduler, const ceria_task *task, ceria_view words, const char *device);
void wait_for_all(ceria_scheduler *scheduler);

#endif
