/* The performance model: measured times of each task at each size, and the choice of a target that follows
 * from them. The caller holds the model's lock. Times are in nanoseconds. */
#ifndef CERIA_PERF_MODEL_H
#define CERIA_PERF_MODEL_H

#include "device.h"

/* The targets on which a job can run. Device number n is CERIA__ON_DEVICE + n. */
enum {
    CERIA__ON_CPU,
    CERIA__SPLIT,
    CERIA__ON_DEVICE,
    CERIA__TARGETS = CERIA__ON_DEVICE + CERIA__MAX_DEVICES
};

typedef struct ceria__target {
    double cost;       /* for each index, without copies; 0 until it is known */
    double share_cost; /* for each index of its last share of a split, with copies */
    double first_run;  /* the time of the first run, which may include building a program */
    double unused_for; /* time spent on other targets since this one last ran a job */
    unsigned samples, trials;
    bool is_ruled_out;
} ceria__target;

typedef struct ceria__task_model {
    const ceria_task *task;
    unsigned magnitude; /* log2 of the number of indices */
    double spent, untimed;
    unsigned trial, trial_runs;

    /* The jobs that have gone to one target since the last timed job ended. */
    unsigned streak_target;
    double streak_start, streak_indices;

    ceria__target targets[CERIA__TARGETS];
} ceria__task_model;

enum { CERIA__TASK_MODELS = 1024 };

typedef struct ceria__perf_model {
    ceria__lock lock;
    double spent; /* by all jobs */
    ceria__task_model *models[CERIA__TASK_MODELS];
} ceria__perf_model;

/* What one job would cost on each target, apart from its work. */
typedef struct ceria__estimate {
    double indices;
    unsigned target_count;
    struct {
        bool is_possible, takes_parts;
        double delay;    /* queued work, and copies before and after */
        double back;     /* the copies after */
        double start_up; /* of a task's first use */
    } targets[CERIA__TARGETS];
} ceria__estimate;

typedef struct ceria__choice {
    unsigned target; /* CERIA__TARGETS if there is none */
    bool is_timed;
    double work;                   /* expected */
    double shares[CERIA__TARGETS]; /* for a split; they add up to 1 */
} ceria__choice;

/* Returns NULL without memory. If the table is full here, another task's model is replaced. */
ceria__task_model *ceria__find_task_model(ceria__perf_model *all, const ceria_task *task, double indices);

void ceria__choose(ceria__perf_model *all, ceria__task_model *model, const ceria__estimate *estimate,
                   ceria__choice *choice);

/* Records the time of a run. Returns how much longer the first run took, once that is known. */
double ceria__learn(ceria__task_model *model, unsigned target, double indices, double work);

/* Returns the time of a job that ended `now`, or its share of its streak's time if that is less. A device's
 * latency is most of a short job's time, but a queue of jobs pays it only once. */
double ceria__end_streak(ceria__task_model *model, unsigned target, double indices, double work, double now);

/* As ceria__learn, for a share of a split, which took `elapsed` with its copies. */
double ceria__learn_share(ceria__task_model *model, unsigned target, double indices, double work,
                          double elapsed);

/* Accepts NULL. */
void ceria__free_perf_model(ceria__perf_model *perf_model);

#endif
