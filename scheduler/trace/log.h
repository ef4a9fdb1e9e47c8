/* Logs of what ran, when, and on which bytes. They are only appended to while jobs run, and are analysed
 * when the scheduler closes.
 *
 * A track is a worker or a device. Each has a log, which only the thread that holds it writes. Logs take
 * chunks of one block of memory. Once that is used up, they keep only their statistics. */
#ifndef CERIA_LOG_H
#define CERIA_LOG_H

#include "../core/buffer.h"
#include "../core/features.h"

enum {
    CERIA__NAME_BYTES = 128, /* with its 0; a longer name is cut */
    CERIA__STATS_SLOTS = 512,
    CERIA__NOTED_VIEWS = CERIA_MAX_INPUTS + CERIA_MAX_OUTPUTS,
};

/* The totals for one task name on one track. Names are copied, because a task need not outlive its jobs. */
typedef struct ceria__stats {
    const char *name;
    const char *view_names[CERIA__NOTED_VIEWS];
    uint64_t jobs, ticks, bytes;
    uint64_t critical_ticks; /* by dependencies.c */
} ceria__stats;

/* Names one run of a job: each round of a graph counts as another scope. */
typedef struct ceria__job_key {
    uint64_t scope, id;
} ceria__job_key;

typedef enum ceria__entry_kind {
    CERIA__SLICE, /* more time spent on a job, or on an internal job */
    CERIA__COPY,
    CERIA__BUFFER, /* a ceria__buffer_note follows */

    /* These describe a job. Its parent's key follows if it has one, then its waits, then its views' areas. */
    CERIA__JOB,
    CERIA__REPLAY,
    CERIA__LEADER,
    CERIA__FOLLOWER,
} ceria__entry_kind;

typedef struct ceria__entry {
    uint64_t start, end; /* `end` is 0 if it has no time of its own */
    uint64_t own_ticks;  /* without the jobs that ran inside it, and the waits for them */
    ceria__stats *stats;
    ceria__job_key job;
    uint64_t amount; /* a job's sequence number, the root's when a buffer was made, or the bytes of a copy */
    uint16_t in_count, out_count;
    unsigned wait_count : 22, status : 5, kind : 3, has_parent : 2;
} ceria__entry;

typedef struct ceria__buffer_note {
    ceria_area area;
    char name[CERIA__NAME_BYTES];
} ceria__buffer_note;

typedef struct ceria__chunk {
    size_t bytes; /* with this header */
    struct ceria__log *log;
} ceria__chunk;

typedef struct ceria__log {
    _Alignas(CERIA__LINE) char *next, *end;
    uint64_t nested_ticks; /* within the innermost slice, so far */
    unsigned until_sample; /* replaces the worker's counter, which stays 0 so that every job is traced */
    ceria__stats *last_stats;

    struct ceria__tracer *tracer;
    unsigned track;
    char device[32]; /* empty for a worker */
    size_t stats_count;
    ceria__stats *stats_table[CERIA__STATS_SLOTS], others;
} ceria__log;

typedef struct ceria__tracer {
    char *memory;
    size_t capacity;
    atomic_size_t taken; /* may pass `capacity` */
    bool has_counter;
    uint64_t start_ticks, start_time;

    ceria__log *logs; /* the workers', the devices', and one for whoever holds `lock` */
    unsigned worker_count, log_count;
    ceria__lock lock;

    char *trace, *dot; /* paths */
    bool prints_stats, numbers_trace, numbers_dot;
    size_t rank;
    ceria_error *failure;
} ceria__tracer;

/* The processor's counter costs half of what the system's clock does. */
bool ceria__has_steady_counter(void);

static inline uint64_t ceria__ticks(const ceria__tracer *tracer) {
#if defined(__x86_64__)
    if (tracer->has_counter)
        return __builtin_ia32_rdtsc();
#else
    (void)tracer;
#endif
    return ceria__now();
}

static inline ceria__job_key *ceria__entry_parent(const ceria__entry *entry) {
    return (ceria__job_key *)(entry + 1);
}

static inline uint64_t *ceria__entry_waits(const ceria__entry *entry) {
    return (uint64_t *)(ceria__entry_parent(entry) + entry->has_parent);
}

/* Set in the `begin` of an area that the job accumulates into, or updates in any order. */
#define CERIA__COMMUTES (~(SIZE_MAX >> 1))

static inline ceria_area *ceria__entry_areas(const ceria__entry *entry) {
    return (ceria_area *)(ceria__entry_waits(entry) + entry->wait_count);
}

static inline ceria__buffer_note *ceria__entry_buffer(const ceria__entry *entry) {
    return (ceria__buffer_note *)(entry + 1);
}

/* The core calls these through ceria__features. */
void ceria__log_job(ceria__log *log, const ceria__job *job);
void ceria__log_job_as(ceria__log *log, const ceria__job *job, ceria__entry_kind kind);
void ceria__open_slice(ceria__log *log, ceria__slice *slice, const ceria__job *job);
void ceria__open_copy(ceria__log *log, ceria__slice *slice, bool is_upload, size_t bytes);
void ceria__close_slice(ceria__log *log, const ceria__slice *slice);

/* Closes a device's slice, which ran between two times of ceria__now that have passed. */
void ceria__close_past_slice(ceria__log *log, const ceria__slice *slice, uint64_t start, uint64_t end);

/* Calls a job's body in a slice, and samples its time as the worker would. Logs the job unless `is_logged`.
 */
ceria_status ceria__call_traced(ceria__worker *worker, ceria__job *job, ceria_call *call, bool is_logged);

/* These two are for any thread. */
void ceria__log_outcome(ceria__tracer *tracer, const ceria__job *job, ceria_status status);
void ceria__log_buffer(ceria__tracer *tracer, ceria_buffer *buffer);

#endif
