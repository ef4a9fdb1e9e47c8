/* What pipelines need of streams: releasing an item in two steps, with a look at its results between them. */
#ifndef CERIA_BANKS_H
#define CERIA_BANKS_H

#include <ceria/stream.h>

/* CERIA_INVALID unless this thread may use the scheduler's streams. */
ceria_status ceria__check_stream_caller(ceria_scheduler *scheduler, ceria_error *error);

/* Ends the spawning for an item, without releasing its bank. */
ceria_status ceria__seal_bank(ceria_stream *stream, uint64_t item, ceria_error *error);

/* Waits, running no job, for the jobs of a sealed item, and returns the failure that poisoned its bank. */
ceria_status ceria__await_bank(ceria_stream *stream, uint64_t item, ceria_error *error);

#endif
