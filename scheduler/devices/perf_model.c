/* A job goes to the target where it is expected to end first. Now and then another target gets a trial of a
 * few jobs, once the time spent is many times what the trial is expected to lose. That keeps the estimates
 * fresh. It also moves data to a device when no single job would gain from the move. */
#include "perf_model.h"

#include "transfer.h"

#include <math.h>
#include <stdlib.h>

enum {
    PROBES = 8,
    SURE_SAMPLES = 3,
    CPU_UNTIMED =
        500000, /* time between timed jobs; timing costs the CPU a microsecond, and a device two waits */
    DEVICE_UNTIMED = 10000000,
    FEWEST_UNTIMED = 8, /* jobs on a device, since a timed one holds a worker */
    TRIAL_RUNS = 2,     /* the first also moves the data */
    SPLIT_TRIAL_RUNS = 4,
    SHORT_TRIAL_RUNS = 16, /* on a device, of jobs under SHORT_JOB */
    SHORT_JOB = 200000,
    TRIAL_INTERVAL = 128, /* time between trials, as a multiple of what one loses */
    EAGER_TRIALS = 4,     /* early trials for a target that is quicker apart from its copies */
    LONG_JOB = 1000000,   /* the least time for which a split repays its threads */
    WORTH_A_TRIAL = 1000000,
    PROBE_SHARE = 16, /* a device of unknown speed gets this fraction of a split */
    SMALLEST_SHARE = 32,
};

ceria__task_model *ceria__find_task_model(ceria__perf_model *all, const ceria_task *task, double indices) {
    const unsigned magnitude = (unsigned)(63 - __builtin_clzll((uint64_t)indices));
    const size_t home = (size_t)(((uintptr_t)task + magnitude) * 0x9e3779b97f4a7c15U >> 32);
    ceria__task_model **slot = NULL;
    for (size_t i = 0; i < PROBES; i++) {
        slot = &all->models[(home + i) % CERIA__TASK_MODELS];
        if (!*slot)
            break;
        if ((*slot)->task == task && (*slot)->magnitude == magnitude)
            return *slot;
    }
    if (*slot || (*slot = malloc(sizeof **slot)))
        **slot = (ceria__task_model){.task = task, .magnitude = magnitude};
    return *slot;
}

double ceria__learn(ceria__task_model *model, unsigned target, double indices, double work) {
    ceria__target *const known = &model->targets[target];
    known->share_cost = 0;
    if (known->samples++ == 0 && target >= CERIA__ON_DEVICE) {
        known->first_run = work;
        return 0;
    }
    known->cost = ceria__blend(known->cost, (work + 1) / indices);
    return known->samples == 2 ? known->first_run - work : 0;
}

double ceria__end_streak(ceria__task_model *model, unsigned target, double indices, double work, double now) {
    if (target >= CERIA__ON_DEVICE && target == model->streak_target && model->streak_indices > indices)
        work = fmin(work, (now - model->streak_start) * indices / model->streak_indices);
    model->streak_target = target;
    model->streak_start = now;
    model->streak_indices = 0;
    return work;
}

double ceria__learn_share(ceria__task_model *model, unsigned target, double indices, double work,
                          double elapsed) {
    ceria__target *const known = &model->targets[target];
    const double share_cost = elapsed / indices, last_share_cost = known->share_cost;
    /* A share competes for the memory and the cores, so its cost serves only as the first guess. */
    const double start_up = known->samples < 2 ? ceria__learn(model, target, indices, work) : 0;
    if (known->cost > 0)
        known->share_cost =
            last_share_cost > 0 ? (last_share_cost + fmin(share_cost, 2 * last_share_cost)) / 2 : share_cost;
    return start_up;
}

typedef struct weighing {
    ceria__task_model *model;
    const ceria__estimate *estimate;
    bool is_open[CERIA__TARGETS];
    double delay[CERIA__TARGETS];
    double finish[CERIA__TARGETS]; /* infinite if it is not known */
    unsigned best;
} weighing;

static void weigh(weighing *all, unsigned target, double delay) {
    const double cost = all->model->targets[target].cost;
    all->delay[target] = delay;
    all->finish[target] = all->is_open[target] && cost > 0 ? delay + cost * all->estimate->indices : INFINITY;
    if (all->is_open[target] && (all->best == CERIA__TARGETS || all->finish[target] < all->finish[all->best]))
        all->best = target;
}

/* A device is left alone until the task has taken as long as starting there would. */
static void weigh_places(weighing *all) {
    const ceria__task_model *const model = all->model;
    const ceria__estimate *const estimate = all->estimate;
    for (unsigned target = 0; target < estimate->target_count; target++) {
        const bool has_earned = model->spent >= fmax(WORTH_A_TRIAL, estimate->targets[target].start_up);
        all->is_open[target] = target != CERIA__SPLIT && estimate->targets[target].is_possible &&
                               !model->targets[target].is_ruled_out &&
                               (has_earned || model->targets[target].samples || all->best == CERIA__TARGETS);
        weigh(all, target, estimate->targets[target].delay);
    }
}

/* Shares follow the speeds. Returns false unless at least two are worth having. */
static bool share_out(const weighing *all, double *shares) {
    const ceria__estimate *const estimate = all->estimate;
    const double probe = estimate->indices / all->finish[all->best] / (PROBE_SHARE - 1);
    double total = 0, kept = 0;
    for (unsigned target = 0; target < estimate->target_count; target++) {
        const ceria__target *const known = &all->model->targets[target];
        const double speed = known->share_cost > 0 ? 1 / known->share_cost
                             : known->cost > 0     ? 1 / known->cost
                                                   : probe;
        total += shares[target] = all->is_open[target] && estimate->targets[target].takes_parts ? speed : 0;
    }
    unsigned count = 0;
    for (unsigned target = 0; target < estimate->target_count; target++) {
        if (shares[target] < total / SMALLEST_SHARE && all->model->targets[target].cost > 0)
            shares[target] = 0;
        kept += shares[target];
        count += shares[target] > 0;
    }
    for (unsigned target = 0; target < estimate->target_count && count > 1; target++)
        shares[target] /= kept;
    return count > 1;
}

static void weigh_split(weighing *all, double *shares) {
    const ceria__estimate *const estimate = all->estimate;
    const double work = all->model->targets[all->best].cost * estimate->indices;
    all->is_open[CERIA__SPLIT] =
        estimate->targets[CERIA__SPLIT].is_possible && work >= LONG_JOB && share_out(all, shares);
    double back = 0;
    for (unsigned target = 0; target < estimate->target_count && all->is_open[CERIA__SPLIT]; target++)
        back += shares[target] * estimate->targets[target].back;
    weigh(all, CERIA__SPLIT, back);
}

static unsigned trial_runs(const weighing *all, unsigned target) {
    const bool is_short = all->model->targets[all->best].cost * all->estimate->indices < SHORT_JOB;
    return target == CERIA__SPLIT                   ? SPLIT_TRIAL_RUNS
           : target >= CERIA__ON_DEVICE && is_short ? SHORT_TRIAL_RUNS
                                                    : TRIAL_RUNS;
}

static bool is_due(const weighing *all, unsigned target) {
    const ceria__target *const known = &all->model->targets[target];
    if (known->cost == 0)
        return true;
    const double best = all->finish[all->best], loss = all->finish[target] - best + best / 8;
    const bool is_eager = known->cost < all->model->targets[all->best].cost && known->trials < EAGER_TRIALS;
    return known->unused_for >=
           loss * (is_eager ? 1U << 2 * known->trials : TRIAL_INTERVAL * trial_runs(all, target));
}

static bool has_quickest_work(const weighing *all, unsigned target) {
    for (unsigned other = 0; other < all->estimate->target_count; other++)
        if (all->is_open[other] && all->model->targets[other].cost < all->model->targets[target].cost)
            return false;
    return true;
}

/* A split comes before the devices, so that a slow one first gets a small share and not all of a long job. */
static void start_trial(weighing *all) {
    ceria__task_model *const model = all->model;
    for (unsigned target = 0; target < all->estimate->target_count && !model->trial_runs; target++)
        if (all->is_open[target] && target != all->best && is_due(all, target)) {
            model->trial = target;
            model->trial_runs = trial_runs(all, target);
            model->targets[target].trials++;
        }
}

/* If a target still loses at the end of its trial, moving the data there does not help, so stop its early
 * trials. */
static void judge_trial(const weighing *all) {
    const unsigned target = all->model->trial;
    ceria__target *const known = &all->model->targets[target];
    if (target != all->best &&
        all->delay[target] + known->cost * all->estimate->indices > all->finish[all->best])
        known->trials = EAGER_TRIALS;
}

void ceria__choose(ceria__perf_model *all, ceria__task_model *model, const ceria__estimate *estimate,
                   ceria__choice *choice) {
    weighing targets;
    targets.model = model;
    targets.estimate = estimate;
    targets.best = CERIA__TARGETS;
    weigh_places(&targets);
    if ((choice->target = targets.best) == CERIA__TARGETS)
        return;
    weigh_split(&targets, choice->shares);
    if (model->trial_runs && (model->trial >= estimate->target_count || !targets.is_open[model->trial]))
        model->trial_runs = 0;
    if (model->trial_runs == 1)
        judge_trial(&targets);
    if (!model->trial_runs && has_quickest_work(&targets, targets.best))
        model->targets[targets.best].trials = 0; /* so that data which a trial takes away soon comes back */
    if (model->targets[targets.best].samples >= 2)
        start_trial(&targets);

    choice->target = model->trial_runs ? model->trial : targets.best;
    ceria__target *const chosen = &model->targets[choice->target];
    choice->work = chosen->cost * estimate->indices;
    const double interval =
        choice->target == CERIA__ON_CPU ? CPU_UNTIMED : fmax(DEVICE_UNTIMED, FEWEST_UNTIMED * choice->work);
    const bool bounds_trial =
        model->trial_runs == 1 || (model->trial_runs && model->streak_target != choice->target);
    choice->is_timed =
        bounds_trial || chosen->samples < SURE_SAMPLES || model->untimed + choice->work >= interval;
    model->untimed = choice->is_timed ? 0 : model->untimed + choice->work;
    model->streak_indices += estimate->indices;
    if (model->streak_target != choice->target)
        model->streak_target = CERIA__TARGETS;
    model->trial_runs -= model->trial_runs > 0;
    const double time = model->targets[targets.best].cost * estimate->indices;
    for (unsigned target = 0; target < estimate->target_count; target++)
        model->targets[target].unused_for += time;
    chosen->unused_for = 0;
    model->spent += time;
    all->spent += time;
}

void ceria__free_perf_model(ceria__perf_model *perf_model) {
    for (size_t i = 0; perf_model && i < CERIA__TASK_MODELS; i++)
        free(perf_model->models[i]);
    free(perf_model);
}
