/* What has been measured of a task at one size, and the choice that follows from it. The caller holds the
 * lock of the experience that the record is from. Times are in nanoseconds. */
#ifndef CERIA_EXPERIENCE_H
#define CERIA_EXPERIENCE_H

#include "device.h"

/* Ways to run a job. Device number n is CERIA__ON_DEVICE + n. */
enum { CERIA__ON_CPU, CERIA__SPLIT, CERIA__ON_DEVICE, CERIA__WAYS = CERIA__ON_DEVICE + CERIA__MAX_DEVICES };

typedef struct ceria__way {
    double cost;      /* for each index, without copies; 0 until it is known */
    double pace;      /* for each index of its last share of a split, with copies */
    double first_run; /* which may have built a program */
    double neglected; /* the time that the jobs have taken since it last ran one */
    unsigned samples, trials;
    bool is_ruled_out;
} ceria__way;

typedef struct ceria__record {
    const ceria_task *task;
    unsigned magnitude; /* of the number of indices */
    double spent, untimed;
    unsigned trial, trial_runs;

    /* The jobs that have gone one way since the last timed one ended. */
    unsigned streak_way;
    double streak_start, streak_indices;

    ceria__way ways[CERIA__WAYS];
} ceria__record;

enum { CERIA__RECORDS = 1024 };

typedef struct ceria__experience {
    ceria__lock lock;
    double spent; /* by all jobs */
    ceria__record *records[CERIA__RECORDS];
} ceria__experience;

/* One job's circumstances. */
typedef struct ceria__prospect {
    double indices;
    unsigned way_count;
    struct {
        bool is_possible, takes_parts;
        double delay;    /* queued work, and copies before and after */
        double back;     /* the copies after */
        double start_up; /* of a task's first use */
    } ways[CERIA__WAYS];
} ceria__prospect;

typedef struct ceria__choice {
    unsigned way; /* CERIA__WAYS if there is none */
    bool is_timed;
    double work;                /* expected */
    double shares[CERIA__WAYS]; /* for a split; they add up to 1 */
} ceria__choice;

/* NULL without memory. When the table is crowded, another task's record is forgotten. */
ceria__record *ceria__find_record(ceria__experience *all, const ceria_task *task, double indices);

void ceria__choose(ceria__experience *all, ceria__record *record, const ceria__prospect *prospect,
                   ceria__choice *choice);

/* Notes a run of some indices. Returns what the first use took beyond this one, once that is known. */
double ceria__learn(ceria__record *record, unsigned way, double indices, double work);

/* What a timed job that ended `now` would have taken at the rate of its streak, if that is less. A device's
 * latency, which is most of a short job's time, passes only once in a queue of them. */
double ceria__end_streak(ceria__record *record, unsigned way, double indices, double work, double now);

/* As ceria__learn, for a share of a split, which took `elapsed` with its copies. */
double ceria__learn_share(ceria__record *record, unsigned way, double indices, double work, double elapsed);

/* Accepts NULL. */
void ceria__forget_experience(ceria__experience *experience);

#endif
