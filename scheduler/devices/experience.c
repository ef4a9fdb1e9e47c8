/* A job goes where it is expected to end first. Now and then another way gets a trial of a few jobs, once the
 * time that has passed is many times what the trial should lose. That keeps estimates fresh, and moves data
 * to a place that no single job could afford to move it to. */
#include "experience.h"

#include "transfer.h"

#include <math.h>
#include <stdlib.h>

enum {
    PROBES = 8,
    SURE_SAMPLES = 3,
    CPU_UNTIMED = 500000, /* between timed jobs, which cost the CPU a microsecond and a device two waits */
    DEVICE_UNTIMED = 10000000,
    FEWEST_UNTIMED = 8, /* jobs on a device, since a timed one holds a worker */
    TRIAL_RUNS = 2,     /* the first also moves the data */
    SPLIT_TRIAL_RUNS = 4,
    SHORT_TRIAL_RUNS = 16, /* on a device, of jobs under SHORT_JOB */
    SHORT_JOB = 200000,
    PATIENCE = 128,     /* times the loss of a trial */
    EAGER_TRIALS = 4,   /* that a way with quicker work gets sooner */
    LONG_JOB = 1000000, /* from which a split can repay its threads */
    WORTH_A_TRIAL = 1000000,
    PROBE_SHARE = 16, /* a device of unknown speed gets one part in so many */
    SMALLEST_SHARE = 32,
};

ceria__record *ceria__find_record(ceria__experience *all, const ceria_task *task, double indices) {
    const unsigned magnitude = (unsigned)(63 - __builtin_clzll((uint64_t)indices));
    const size_t home = (size_t)(((uintptr_t)task + magnitude) * 0x9e3779b97f4a7c15U >> 32);
    ceria__record **slot = NULL;
    for (size_t i = 0; i < PROBES; i++) {
        slot = &all->records[(home + i) % CERIA__RECORDS];
        if (!*slot)
            break;
        if ((*slot)->task == task && (*slot)->magnitude == magnitude)
            return *slot;
    }
    if (*slot || (*slot = malloc(sizeof **slot)))
        **slot = (ceria__record){.task = task, .magnitude = magnitude};
    return *slot;
}

double ceria__learn(ceria__record *record, unsigned way, double indices, double work) {
    ceria__way *const known = &record->ways[way];
    known->pace = 0;
    if (known->samples++ == 0 && way >= CERIA__ON_DEVICE) {
        known->first_run = work;
        return 0;
    }
    known->cost = ceria__blend(known->cost, (work + 1) / indices);
    return known->samples == 2 ? known->first_run - work : 0;
}

double ceria__end_streak(ceria__record *record, unsigned way, double indices, double work, double now) {
    if (way >= CERIA__ON_DEVICE && way == record->streak_way && record->streak_indices > indices)
        work = fmin(work, (now - record->streak_start) * indices / record->streak_indices);
    record->streak_way = way;
    record->streak_start = now;
    record->streak_indices = 0;
    return work;
}

double ceria__learn_share(ceria__record *record, unsigned way, double indices, double work, double elapsed) {
    ceria__way *const known = &record->ways[way];
    const double pace = elapsed / indices, last_pace = known->pace;
    /* A share competes for the memory and the cores, so its cost serves only as the first guess. */
    const double start_up = known->samples < 2 ? ceria__learn(record, way, indices, work) : 0;
    if (known->cost > 0)
        known->pace = last_pace > 0 ? (last_pace + fmin(pace, 2 * last_pace)) / 2 : pace;
    return start_up;
}

typedef struct weighing {
    ceria__record *record;
    const ceria__prospect *prospect;
    bool is_open[CERIA__WAYS];
    double delay[CERIA__WAYS];
    double finish[CERIA__WAYS]; /* infinite if it is not known */
    unsigned best;
} weighing;

static void weigh(weighing *all, unsigned way, double delay) {
    const double cost = all->record->ways[way].cost;
    all->delay[way] = delay;
    all->finish[way] = all->is_open[way] && cost > 0 ? delay + cost * all->prospect->indices : INFINITY;
    if (all->is_open[way] && (all->best == CERIA__WAYS || all->finish[way] < all->finish[all->best]))
        all->best = way;
}

/* A device is left alone until the task has taken as long as starting there would. */
static void weigh_places(weighing *all) {
    const ceria__record *const record = all->record;
    const ceria__prospect *const prospect = all->prospect;
    for (unsigned way = 0; way < prospect->way_count; way++) {
        const bool has_earned = record->spent >= fmax(WORTH_A_TRIAL, prospect->ways[way].start_up);
        all->is_open[way] = way != CERIA__SPLIT && prospect->ways[way].is_possible &&
                            !record->ways[way].is_ruled_out &&
                            (has_earned || record->ways[way].samples || all->best == CERIA__WAYS);
        weigh(all, way, prospect->ways[way].delay);
    }
}

/* Shares follow the speeds. Returns false unless at least two are worth having. */
static bool share_out(const weighing *all, double *shares) {
    const ceria__prospect *const prospect = all->prospect;
    const double probe = prospect->indices / all->finish[all->best] / (PROBE_SHARE - 1);
    double total = 0, kept = 0;
    for (unsigned way = 0; way < prospect->way_count; way++) {
        const ceria__way *const known = &all->record->ways[way];
        const double speed = known->pace > 0 ? 1 / known->pace : known->cost > 0 ? 1 / known->cost : probe;
        total += shares[way] = all->is_open[way] && prospect->ways[way].takes_parts ? speed : 0;
    }
    unsigned count = 0;
    for (unsigned way = 0; way < prospect->way_count; way++) {
        if (shares[way] < total / SMALLEST_SHARE && all->record->ways[way].cost > 0)
            shares[way] = 0;
        kept += shares[way];
        count += shares[way] > 0;
    }
    for (unsigned way = 0; way < prospect->way_count && count > 1; way++)
        shares[way] /= kept;
    return count > 1;
}

static void weigh_split(weighing *all, double *shares) {
    const ceria__prospect *const prospect = all->prospect;
    const double work = all->record->ways[all->best].cost * prospect->indices;
    all->is_open[CERIA__SPLIT] =
        prospect->ways[CERIA__SPLIT].is_possible && work >= LONG_JOB && share_out(all, shares);
    double back = 0;
    for (unsigned way = 0; way < prospect->way_count && all->is_open[CERIA__SPLIT]; way++)
        back += shares[way] * prospect->ways[way].back;
    weigh(all, CERIA__SPLIT, back);
}

static unsigned trial_runs(const weighing *all, unsigned way) {
    const bool is_short = all->record->ways[all->best].cost * all->prospect->indices < SHORT_JOB;
    return way == CERIA__SPLIT                   ? SPLIT_TRIAL_RUNS
           : way >= CERIA__ON_DEVICE && is_short ? SHORT_TRIAL_RUNS
                                                 : TRIAL_RUNS;
}

static bool is_due(const weighing *all, unsigned way) {
    const ceria__way *const known = &all->record->ways[way];
    if (known->cost == 0)
        return true;
    const double best = all->finish[all->best], loss = all->finish[way] - best + best / 8;
    const bool is_eager = known->cost < all->record->ways[all->best].cost && known->trials < EAGER_TRIALS;
    return known->neglected >= loss * (is_eager ? 1U << 2 * known->trials : PATIENCE * trial_runs(all, way));
}

static bool has_quickest_work(const weighing *all, unsigned way) {
    for (unsigned other = 0; other < all->prospect->way_count; other++)
        if (all->is_open[other] && all->record->ways[other].cost < all->record->ways[way].cost)
            return false;
    return true;
}

/* A split comes before the devices, so that a slow one first gets a small share and not all of a long job. */
static void start_trial(weighing *all) {
    ceria__record *const record = all->record;
    for (unsigned way = 0; way < all->prospect->way_count && !record->trial_runs; way++)
        if (all->is_open[way] && way != all->best && is_due(all, way)) {
            record->trial = way;
            record->trial_runs = trial_runs(all, way);
            record->ways[way].trials++;
        }
}

/* A way that still loses at the end of its trial would not gain from having the data moved either. */
static void judge_trial(const weighing *all) {
    const unsigned way = all->record->trial;
    ceria__way *const known = &all->record->ways[way];
    if (way != all->best && all->delay[way] + known->cost * all->prospect->indices > all->finish[all->best])
        known->trials = EAGER_TRIALS;
}

void ceria__choose(ceria__experience *all, ceria__record *record, const ceria__prospect *prospect,
                   ceria__choice *choice) {
    weighing ways;
    ways.record = record;
    ways.prospect = prospect;
    ways.best = CERIA__WAYS;
    weigh_places(&ways);
    if ((choice->way = ways.best) == CERIA__WAYS)
        return;
    weigh_split(&ways, choice->shares);
    if (record->trial_runs && (record->trial >= prospect->way_count || !ways.is_open[record->trial]))
        record->trial_runs = 0;
    if (record->trial_runs == 1)
        judge_trial(&ways);
    if (!record->trial_runs && has_quickest_work(&ways, ways.best))
        record->ways[ways.best].trials = 0; /* so that data which a trial takes away soon comes back */
    if (record->ways[ways.best].samples >= 2)
        start_trial(&ways);

    choice->way = record->trial_runs ? record->trial : ways.best;
    ceria__way *const chosen = &record->ways[choice->way];
    choice->work = chosen->cost * prospect->indices;
    const double interval =
        choice->way == CERIA__ON_CPU ? CPU_UNTIMED : fmax(DEVICE_UNTIMED, FEWEST_UNTIMED * choice->work);
    const bool bounds_trial =
        record->trial_runs == 1 || (record->trial_runs && record->streak_way != choice->way);
    choice->is_timed =
        bounds_trial || chosen->samples < SURE_SAMPLES || record->untimed + choice->work >= interval;
    record->untimed = choice->is_timed ? 0 : record->untimed + choice->work;
    record->streak_indices += prospect->indices;
    if (record->streak_way != choice->way)
        record->streak_way = CERIA__WAYS;
    record->trial_runs -= record->trial_runs > 0;
    const double time = record->ways[ways.best].cost * prospect->indices;
    for (unsigned way = 0; way < prospect->way_count; way++)
        record->ways[way].neglected += time;
    chosen->neglected = 0;
    record->spent += time;
    all->spent += time;
}

void ceria__forget_experience(ceria__experience *experience) {
    for (size_t i = 0; experience && i < CERIA__RECORDS; i++)
        free(experience->records[i]);
    free(experience);
}
