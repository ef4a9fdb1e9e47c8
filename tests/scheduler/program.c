#include "program.h"

#include "mock_device.h"
#include "support/random.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { HALO = 1, MAX_NESTING = 3, MAX_LISTED = 12 };

static const step *step_of(const ceria_call *call) {
    return *(const step *const *)call->params;
}

static uint8_t *row_of(const ceria_span *span, size_t y) {
    return (uint8_t *)span->data + y * span->pitch;
}

static uint8_t digest(const ceria_span *span) {
    unsigned sum = 0;
    for (size_t y = 0; y < span->rows; y += 1 + span->rows / 64 * 4)
        for (size_t x = 0; x < span->row_bytes; x++)
            sum = (sum * 3 + row_of(span, y)[x]) % 251;
    return (uint8_t)sum;
}

static ceria_status conclude(const ceria_call *call) {
    for (volatile unsigned turn = 0; call->scheduler && turn < step_of(call)->dawdle; turn++)
        ;
    return step_of(call)->fails ? ceria_set_error(call->error, CERIA_FAILED, "on purpose") : CERIA_OK;
}

static void stir(const ceria_call *call, const ceria_span *out, unsigned kept, unsigned added) {
    for (size_t y = call->begin[0]; y < call->end[0]; y++)
        for (size_t x = 0; x < out->row_bytes; x++)
            row_of(out, y)[x] = (uint8_t)((kept ? row_of(out, y)[x] * kept : 0) + added + x + y);
}

static ceria_status run_touch(const ceria_call *call) {
    stir(call, call->out, 5, step_of(call)->salt);
    return conclude(call);
}

static ceria_status run_replace(const ceria_call *call) {
    stir(call, call->out, 0, step_of(call)->salt + digest(call->in));
    return conclude(call);
}

static ceria_status run_blend(const ceria_call *call) {
    stir(call, call->out, 3, step_of(call)->salt + digest(call->in) + 7U * digest(call->in + 1));
    return conclude(call);
}

static ceria_status run_map(const ceria_call *call) {
    for (size_t y = call->begin[1]; y < call->end[1]; y++)
        for (size_t x = call->begin[0]; x < call->end[0]; x++)
            row_of(call->out, y)[x] = (uint8_t)(row_of(call->in, y)[x] * 7 + step_of(call)->salt + y);
    return conclude(call);
}

static ceria_status run_mirror(const ceria_call *call) {
    for (size_t y = call->begin[1]; y < call->end[1]; y++)
        for (size_t x = call->begin[0]; x < call->end[0]; x++)
            row_of(call->out, y)[x] +=
                (uint8_t)(row_of(call->in, y)[call->range[0] - 1 - x] ^ step_of(call)->salt);
    return conclude(call);
}

static ceria_status run_smooth(const ceria_call *call) {
    for (size_t y = call->begin[1]; y < call->end[1]; y++) {
        const uint8_t *const above = row_of(call->in, y >= HALO ? y - HALO : y);
        const uint8_t *const below = row_of(call->in, y + HALO < call->range[1] ? y + HALO : y);
        for (size_t x = call->begin[0]; x < call->end[0]; x++)
            row_of(call->out, y)[x] = (uint8_t)(above[x] + 3 * below[x] + 5 * row_of(call->in, y)[x] + 1);
    }
    return conclude(call);
}

static void add_to_total(const ceria_span *total, size_t key, unsigned amount) {
    row_of(total, key % total->rows)[key / total->rows % total->row_bytes] += (uint8_t)amount;
}

static ceria_status run_tally(const ceria_call *call) {
    for (size_t y = call->begin[1]; y < call->end[1]; y++)
        for (size_t x = call->begin[0]; x < call->end[0]; x++)
            add_to_total(call->out, row_of(call->in, y)[x], step_of(call)->salt + (unsigned)x);
    return conclude(call);
}

static ceria_status run_score(const ceria_call *call) {
    for (size_t y = call->begin[1]; y < call->end[1]; y++)
        for (size_t x = call->begin[0]; x < call->end[0]; x++)
            add_to_total(call->out + 1, y,
                         row_of(call->out, y)[x] = (uint8_t)((size_t)row_of(call->in, y)[x] * 3 + y));
    return conclude(call);
}

/* Reads and writes far enough apart that two at once would lose an update. */
static ceria_status run_mingle(const ceria_call *call) {
    const uint8_t first = *row_of(call->out, 0), amount = (uint8_t)(step_of(call)->salt + digest(call->in));
    const ceria_status status = conclude(call);
    for (size_t y = 0; y < call->out->rows; y++)
        row_of(call->out, y)[0] = (uint8_t)((y ? row_of(call->out, y)[0] : first) + amount);
    if (step_of(call)->total.rows)
        add_to_total(call->out + 1, amount, 1);
    return status;
}

static ceria_status run_gather(const ceria_call *call) {
    unsigned sum = step_of(call)->salt;
    for (size_t i = 0; i < call->in_count; i++)
        sum = sum * 5 + digest(&call->in[i]);
    for (size_t i = 0; i < call->out_count; i++)
        for (size_t x = 0; x < call->out[i].row_bytes; x++)
            row_of(&call->out[i], 0)[x] += (uint8_t)(sum + i * x);
    return conclude(call);
}

static void fill_with_zeros(void *bytes, size_t count) {
    memset(bytes, 0, count);
}

static void add_bytes(void *into, const void *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)into)[i] += ((const uint8_t *)from)[i];
}

/* The second is treated as one that rounds. */
static const ceria_operation sums[] = {{fill_with_zeros, add_bytes, true, ""},
                                       {fill_with_zeros, add_bytes, false, ""}};

static void stir_whole(const ceria_call *call) {
    ceria_call whole = *call;
    whole.end[0] = call->out->rows;
    stir(&whole, call->out, 9, step_of(call)->salt);
}

typedef struct deferral {
    ceria_call call;
    ceria_token *token;
} deferral;

static void *complete_deferral(void *data) {
    const deferral work = *(const deferral *)data;
    free(data);
    stir_whole(&work.call);
    ceria_complete(work.token, step_of(&work.call)->fails ? CERIA_FAILED : CERIA_OK, "on purpose");
    return NULL;
}

/* Leaves its work to another thread, which may finish before the body does. */
static ceria_status run_defer(const ceria_call *call) {
    deferral *const work = call->scheduler ? malloc(sizeof *work) : NULL;
    pthread_t thread;
    if (!work) {
        stir_whole(call);
        return conclude(call);
    }
    *work = (deferral){*call, ceria_detach(call)};
    if (!work->token) {
        free(work);
        return call->error->status;
    }
    if (pthread_create(&thread, NULL, complete_deferral, work) == 0)
        pthread_detach(thread);
    else
        complete_deferral(work);
    return CERIA_OK;
}

static void spawn_within(ceria_scheduler *scheduler, const ceria_view buffers[BUFFERS], step *steps,
                         size_t count, const ceria_call *mother);

static ceria_status run_parent(const ceria_call *call) {
    const step_params *const params = call->params;
    stir_whole(call);
    spawn_within(call->scheduler, params->buffers, params->step->children, params->step->child_count,
                 params->step->salt % 2 ? call : NULL);
    if (!params->step->waits_for_children)
        return conclude(call);
    const ceria_status status = ceria_wait_all(call->scheduler, call->error);
    stir_whole(call);
    return status ? status : conclude(call);
}

#define RUN_OF(name) run_##name
#define IN(flags_, halo_)                                                                                    \
    { .role = CERIA_INPUT, .name = "in", .size = 1, .flags = (flags_), .halo = (halo_) }
#define OUT(flags_)                                                                                          \
    { .role = CERIA_OUTPUT, .name = "out", .size = 1, .flags = (flags_) }
#define TASK(id, ...) TASK_WITH(NULL, id, id, __VA_ARGS__)
#define TASK_WITH(operations_, run_, id, params_, grain_, body_, ...)                                        \
    static const ceria_arg id##_args[] = {__VA_ARGS__};                                                      \
    static const ceria_task id = {.name = #id,                                                               \
                                  .args = id##_args,                                                         \
                                  .arg_count = sizeof id##_args / sizeof(ceria_arg),                         \
                                  .params_size = sizeof(params_),                                            \
                                  .run = RUN_OF(run_),                                                       \
                                  .grain = (grain_),                                                         \
                                  .body = (body_),                                                           \
                                  .operations = (operations_)}

/* The mock device runs the CPU body, so an empty device body is enough. */
TASK(touch, void *, 4, "", OUT(0));
TASK(replace, void *, 64, "", IN(0, 0), OUT(CERIA_OVERWRITES));
TASK(blend, void *, 8, "", IN(0, 0), IN(0, 0), OUT(0));
TASK(map, void *, 64, "", IN(CERIA_OWN_ELEMENT, 0),
     OUT(CERIA_OWN_ELEMENT | CERIA_IN_PLACE | CERIA_OVERWRITES));
TASK(mirror, void *, 64, "", IN(CERIA_OWN_ROWS, 0), OUT(CERIA_OWN_ROWS));
TASK(smooth, void *, 64, "", IN(CERIA_OWN_ROWS, HALO), OUT(CERIA_OWN_ELEMENT | CERIA_OVERWRITES));
TASK(parent, step_params, 0, NULL, IN(0, 0), OUT(0));
TASK(defer, void *, 0, NULL, OUT(0), {.role = CERIA_DETACHES});

TASK_WITH(sums, tally, tally, void *, 64, "", IN(CERIA_OWN_ELEMENT, 0), OUT(CERIA_ACCUMULATES));
TASK_WITH(sums + 1, tally, recount, void *, 64, "", IN(CERIA_OWN_ELEMENT, 0),
          OUT(CERIA_ACCUMULATES | CERIA_OVERWRITES));
TASK_WITH(sums + 1, score, score, void *, 64, "", IN(CERIA_OWN_ELEMENT, 0),
          OUT(CERIA_OWN_ELEMENT | CERIA_OVERWRITES), OUT(CERIA_ACCUMULATES));
TASK(mingle, void *, 0, NULL, IN(0, 0), OUT(CERIA_ANY_ORDER));
TASK_WITH(sums, mingle, mingle_and_count, void *, 0, NULL, IN(0, 0), OUT(CERIA_ANY_ORDER),
          OUT(CERIA_ACCUMULATES));
TASK(gather, void *, 0, NULL, IN(0, 0), IN(CERIA_LIST, 0), OUT(CERIA_LIST));

static size_t input_count(const step *job) {
    size_t count = 0;
    while (job->task->args[count].role == CERIA_INPUT)
        count++;
    return count;
}

static unsigned output_flags(const step *job) {
    return job->task->args[input_count(job)].flags;
}

/* A list of inputs has some rows of the second input, perhaps none. A list of outputs has rows of the output.
 */
static size_t listed_count(const step *job, bool is_output) {
    return is_output ? (job->out.rows < MAX_LISTED ? job->out.rows : MAX_LISTED) : job->salt % MAX_LISTED;
}

static place listed_row(const step *job, bool is_output, size_t index) {
    const place *const all = is_output ? &job->out : &job->in[1];
    return (place){all->buffer, all->offset + index % all->rows * all->pitch, all->row_bytes, 1, all->pitch};
}

/* ---- Making programs ---- */

typedef struct maker {
    uint64_t state;
    program *made;
    program_style style;
    size_t pitch, update_one_in;
    place recent[4]; /* reused, so that equal views and chains are common */
    place totals[2];
} maker;

static size_t below(maker *m, size_t limit) {
    return random_below(&m->state, limit);
}

static bool one_in(maker *m, size_t chances) {
    return below(m, chances) == 0;
}

static bool has_chains(const maker *m) {
    return m->style.is_tall || m->style.is_wide;
}

static bool collide(const place *a, const place *b) {
    for (size_t i = 0, j = 0; a->buffer == b->buffer && i < a->rows && j < b->rows;) {
        if (a->offset + i * a->pitch + a->row_bytes <= b->offset + j * b->pitch)
            i++;
        else if (b->offset + j * b->pitch + b->row_bytes <= a->offset + i * a->pitch)
            j++;
        else
            return true;
    }
    return false;
}

static place shaped_within(maker *m, const place *outer, size_t row_bytes, size_t rows) {
    const size_t x = below(m, outer->row_bytes - row_bytes + 1), y = below(m, outer->rows - rows + 1);
    return (place){outer->buffer, outer->offset + y * outer->pitch + x, row_bytes, rows, outer->pitch};
}

static place within(maker *m, const place *outer) {
    const size_t share = 1 + below(m, 4);
    return shaped_within(m, outer, 1 + below(m, outer->row_bytes) / share, 1 + below(m, outer->rows) / share);
}

static place whole_buffer(maker *m, size_t pitch) {
    const size_t offset = pitch == m->pitch ? 0 : below(m, pitch);
    return (place){below(m, BUFFERS), offset, pitch, (m->made->bytes - offset) / pitch, pitch};
}

static place anywhere(maker *m) {
    place *const recent = &m->recent[below(m, 4)];
    if (recent->rows && !one_in(m, has_chains(m) ? 12 : 2))
        return *recent;
    const size_t pitches[] = {m->pitch, m->pitch, m->pitch, 2 * m->pitch, m->pitch + 5, m->made->bytes / 3};
    const place all = whole_buffer(m, pitches[below(m, 6)]);
    if (has_chains(m) && all.pitch == m->pitch)
        return *recent = shaped_within(m, &all, all.row_bytes - 2 * below(m, 2), all.rows - 3);
    return *recent = within(m, &all);
}

static place pick(maker *m, const step *mother, bool is_output) {
    return mother ? within(m, is_output || one_in(m, 2) ? &mother->out : &mother->in[0]) : anywhere(m);
}

/* Mostly one of a few small views, so that series of updates are common. */
static place pick_total(maker *m, const step *mother) {
    if (mother)
        return one_in(m, 2) ? mother->out : within(m, &mother->out);
    place *const total = &m->totals[below(m, 2)];
    if (!total->rows || one_in(m, 12)) {
        const place all = whole_buffer(m, m->pitch);
        *total = shaped_within(m, &all, 1 + below(m, 3), 1 + below(m, 2));
        total->offset %= has_chains(m) ? m->pitch : SIZE_MAX;
    }
    return *total;
}

static bool try_views(maker *m, step *job, const step *mother) {
    const bool has_footprint = output_flags(job) & (CERIA_OWN_ROWS | CERIA_OWN_ELEMENT);
    job->out = output_flags(job) & (CERIA_ACCUMULATES | CERIA_ANY_ORDER) ? pick_total(m, mother)
                                                                         : pick(m, mother, true);
    if (job->task == &score || job->task == &mingle_and_count)
        job->total = pick_total(m, mother);
    if (job->task == &gather)
        job->out.rows = listed_count(job, true);
    if (collide(&job->total, &job->out))
        return false;
    for (size_t i = 0; i < input_count(job); i++) {
        job->in[i] = pick(m, mother, false);
        if (job->task == &map && memcmp(&job->in[i], &job->out, sizeof(place)) == 0)
            continue;
        if (has_footprint && (job->in[i].rows < job->out.rows || job->in[i].row_bytes < job->out.row_bytes))
            return false;
        if (collide(&job->in[i], &job->out) || collide(&job->in[i], &job->total))
            return false;
    }
    const place *const shape = has_footprint                           ? &job->out
                               : output_flags(job) & CERIA_ACCUMULATES ? job->in
                                                                       : NULL;
    job->range[0] = shape ? shape->row_bytes : job->task->grain ? job->out.rows : 0;
    job->range[1] = shape ? shape->rows : 0;
    return !m->style.is_plain || job->range[0] * (job->range[1] ? job->range[1] : 1) <= job->task->grain;
}

/* Which updates in any order a failure skips depends on their order, so they go without failures. */
static const ceria_task *pick_task(maker *m) {
    static const ceria_task *const usual[] = {&touch, &replace, &blend, &parent, &map, &mirror, &smooth};
    static const ceria_task *const updates[] = {&tally,  &recount, &score,           &score,
                                                &mingle, &mingle,  &mingle_and_count};
    if (!m->style.is_plain && one_in(m, m->update_one_in))
        return updates[below(m, m->style.has_failures || m->style.has_cancels || has_chains(m) ? 4 : 7)];
    if (has_chains(m) && !one_in(m, 8))
        return usual[4 + below(m, 3)];
    return !m->style.has_no_lists && one_in(m, 16) ? &gather : usual[below(m, 7)];
}

static void make_steps(maker *m, step *steps, size_t count, const step *mother, unsigned depth) {
    static const char *const devices[] = {NULL, "mock:0", "mock:1"};
    const bool is_chain = has_chains(m);
    const size_t slow_one_in = 1 + below(m, 30), rarely = is_chain ? 40 : 8;
    for (step *job = steps; job < steps + count; job++) {
        const step *const last = job > steps ? job - 1 : NULL;
        if (last && last->task == &tally && last->range[0] * last->range[1] <= tally.grain && !one_in(m, 4)) {
            *job = (step){.task = &tally,
                          .in = {last->in[0]},
                          .out = last->out, /* these may be bundled */
                          .range = {last->range[0], last->range[1]}};
        } else {
            do
                *job = (step){.task = pick_task(m)};
            while (!try_views(m, job, mother));
        }
        job->salt = (uint8_t)below(m, 256);
        if (job->task == &touch && !m->style.is_plain && job->salt % 4 == 0) {
            job->task = &defer;
            job->range[0] = 0;
        }
        job->dawdle = !is_chain && one_in(m, slow_one_in) ? (unsigned)below(m, 4000) : 0;
        job->fails = m->style.has_failures && one_in(m, 40);
        job->is_to_be_cancelled = m->style.has_cancels && !mother && one_in(m, 40);
        job->priority = !m->style.is_plain && one_in(m, 4 * rarely) ? (int)below(m, 5) - 2 : 0;
        job->device = m->style.has_devices ? devices[below(m, 3)] : NULL;
        job->after = job > steps && one_in(m, rarely) ? (int)below(m, (size_t)(job - steps)) : -1;
        job->waits_for_children = one_in(m, 2);
        job->children = &m->made->steps[m->made->count];
        if (job->task == &parent && depth < MAX_NESTING) {
            const size_t wanted = below(m, 8), left = MAX_STEPS - m->made->count;
            job->child_count = wanted < left ? wanted : left;
            m->made->count += job->child_count;
            make_steps(m, job->children, job->child_count, job, depth + 1);
        }
    }
}

void make_program(program *made, uint64_t seed, program_style style) {
    maker m = {.state = seed, .made = made, .style = style};
    m.update_one_in = one_in(&m, 3) ? 2 : 12;
    m.pitch = style.is_wide ? 256 + 16 * below(&m, 4) : 8 + below(&m, 25);
    made->bytes = m.pitch * (has_chains(&m) ? 530 + below(&m, 200) : 8 + below(&m, 25));
    made->count = made->top_count = 1 + below(&m, has_chains(&m) ? 14 : MAX_STEPS / 2 + 20);
    make_steps(&m, made->steps, made->top_count, NULL, 0);
}

/* ---- Running them ---- */

/* If `mother` is not NULL, the view is cut from one of that body's own. */
static ceria_view view_of(const ceria_view buffers[BUFFERS], const place *at, const ceria_call *mother) {
    if (!mother)
        return (ceria_view){buffers[at->buffer].buffer, at->offset, at->row_bytes, at->rows, at->pitch};
    const bool is_in_output = collide(at, &step_of(mother)->out);
    const size_t inset = at->offset - (is_in_output ? step_of(mother)->out : step_of(mother)->in[0]).offset;
    return ceria_tile(is_in_output ? ceria_output_view(mother, 0) : ceria_input_view(mother, 0),
                      inset % at->pitch, inset / at->pitch, at->row_bytes, at->rows);
}

static void spawn_within(ceria_scheduler *scheduler, const ceria_view buffers[BUFFERS], step *steps,
                         size_t count, const ceria_call *mother) {
    for (step *next = steps; next < steps + count; next++) {
        const step_params params = {next, {buffers[0], buffers[1]}};
        ceria_job job = {.task = next->task,
                         .out = {view_of(buffers, &next->out, mother)},
                         .params = &params,
                         .range = {next->range[0], next->range[1]},
                         .device = next->device,
                         .wait_for = next->after < 0 ? NULL : &steps[next->after].handle,
                         .wait_count = next->after >= 0,
                         .priority = next->priority};
        for (size_t i = 0; i < input_count(next); i++)
            job.in[i] = view_of(buffers, &next->in[i], mother);
        if (next->total.rows)
            job.out[1] = view_of(buffers, &next->total, mother);
        ceria_view lists[2][MAX_LISTED];
        for (size_t side = 0; next->task == &gather && side < 2; side++) {
            for (size_t i = 0; i < listed_count(next, side); i++) {
                const place row = listed_row(next, side, i);
                lists[side][i] = view_of(buffers, &row, mother);
            }
            *(side ? &job.out[0] : &job.in[1]) = ceria_list(lists[side], listed_count(next, side));
        }
        next->handle = ceria_spawn(scheduler, &job);
        if (next->is_to_be_cancelled)
            ceria_cancel(scheduler, next->handle);
    }
}

void spawn_steps(ceria_scheduler *scheduler, const ceria_view buffers[BUFFERS], step *steps, size_t count) {
    spawn_within(scheduler, buffers, steps, count, NULL);
}

static ceria_span span_of(uint8_t *const buffers[BUFFERS], const place *at) {
    return (ceria_span){buffers[at->buffer] + at->offset, at->row_bytes, at->rows, at->pitch};
}

static bool is_poisoned(uint8_t *const poisoned[BUFFERS], const place *at) {
    const ceria_span flags = span_of(poisoned, at);
    for (size_t y = 0; y < flags.rows; y++)
        if (memchr(row_of(&flags, y), 1, flags.row_bytes))
            return true;
    return false;
}

/* Gives the views that a body sees on one side, with its list laid out, and returns their number. */
static uint16_t places_of(const step *job, bool is_output, place places[1 + MAX_LISTED]) {
    places[0] = is_output ? job->out : job->in[0];
    places[1] = is_output ? job->total : job->in[1];
    if (job->task != &gather)
        return (uint16_t)(is_output ? 1 + (job->total.rows > 0) : input_count(job));
    for (size_t i = 0; i < listed_count(job, is_output); i++)
        places[!is_output + i] = listed_row(job, is_output, i);
    return (uint16_t)(!is_output + listed_count(job, is_output));
}

static uint16_t spans_of(uint8_t *const buffers[BUFFERS], const step *job, bool is_output,
                         ceria_span *spans) {
    place places[1 + MAX_LISTED];
    const uint16_t count = places_of(job, is_output, places);
    for (size_t i = 0; i < count; i++)
        spans[i] = span_of(buffers, &places[i]);
    return count;
}

static ceria_status run_step(uint8_t *const buffers[BUFFERS], size_t bytes, const step *job) {
    ceria_span in[1 + MAX_LISTED] = {{0}}, out[1 + MAX_LISTED] = {{0}};
    const size_t range[3] = {job->range[0], job->range[1] ? job->range[1] : 1, 1};
    const ceria_call call = {.end = {range[0], range[1], 1},
                             .range = range,
                             .in = in,
                             .out = out,
                             .params = &job,
                             .in_count = spans_of(buffers, job, false, in),
                             .out_count = spans_of(buffers, job, true, out)};
    clear_accumulators(job->task, out);
    if (job->task != &parent)
        return job->task->run(&call);
    uint8_t *const flags = calloc(BUFFERS, bytes);
    stir_whole(&call);
    const bool is_good = flags && run_steps(buffers, (uint8_t *const[]){flags, flags + bytes}, bytes,
                                            job->children, job->child_count, NULL);
    if (job->waits_for_children)
        stir_whole(&call);
    free(flags);
    return is_good ? conclude(&call) : CERIA_FAILED;
}

bool run_steps(uint8_t *const buffers[BUFFERS], uint8_t *const poisoned[BUFFERS], size_t bytes,
               const step *steps, size_t count, ceria_status *outcomes) {
    ceria_status statuses[MAX_STEPS];
    bool is_good = true;
    for (size_t i = 0; i < count; i++) {
        const step *const job = &steps[i];
        bool is_skipped = (job->after >= 0 && statuses[job->after]) ||
                          (!(output_flags(job) & (CERIA_OVERWRITES | CERIA_ACCUMULATES)) &&
                           is_poisoned(poisoned, &job->out));
        place inputs[1 + MAX_LISTED];
        for (size_t input = places_of(job, false, inputs); input-- > 0;)
            is_skipped |= is_poisoned(poisoned, &inputs[input]);
        const bool was_cancelled = job->is_to_be_cancelled && job->outcome == CERIA_CANCELLED;
        statuses[i] = is_skipped      ? CERIA_SKIPPED
                      : was_cancelled ? CERIA_CANCELLED
                                      : run_step(buffers, bytes, job);
        ceria_span flags[1 + MAX_LISTED];
        for (size_t output = statuses[i] ? spans_of(poisoned, job, true, flags) : 0; output-- > 0;)
            for (size_t y = 0; y < flags[output].rows; y++)
                memset(row_of(&flags[output], y), 1, flags[output].row_bytes);
        is_good &= statuses[i] == CERIA_OK;
        if (outcomes)
            outcomes[i] = statuses[i];
    }
    return is_good;
}
