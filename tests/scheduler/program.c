#include "program.h"

#include "support/random.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { HALO = 1, MAX_NESTING = 3 };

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

#define IN(flags_, halo_)                                                                                    \
    { .role = CERIA_INPUT, .name = "in", .size = 1, .flags = (flags_), .halo = (halo_) }
#define OUT(flags_)                                                                                          \
    { .role = CERIA_OUTPUT, .name = "out", .size = 1, .flags = (flags_) }
#define TASK(id, params_, grain_, body_, ...)                                                                \
    static const ceria_arg id##_args[] = {__VA_ARGS__};                                                      \
    static const ceria_task id = {.name = #id,                                                               \
                                  .args = id##_args,                                                         \
                                  .arg_count = sizeof id##_args / sizeof(ceria_arg),                         \
                                  .params_size = sizeof(params_),                                            \
                                  .run = run_##id,                                                           \
                                  .grain = (grain_),                                                         \
                                  .body = (body_)}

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

static size_t input_count(const step *job) {
    return job->task == &defer ? 0 : job->task->arg_count - 1;
}

/* ---- Making programs ---- */

typedef struct maker {
    uint64_t state;
    program *made;
    program_style style;
    size_t pitch;
    place recent[4]; /* reused, so that equal views and chains are common */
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

static bool try_views(maker *m, step *job, const step *mother) {
    const bool has_footprint = job->task == &map || job->task == &mirror || job->task == &smooth;
    job->out = pick(m, mother, true);
    for (size_t i = 0; i < input_count(job); i++) {
        job->in[i] = pick(m, mother, false);
        if (job->task == &map && memcmp(&job->in[i], &job->out, sizeof(place)) == 0)
            continue;
        if (has_footprint && (job->in[i].rows < job->out.rows || job->in[i].row_bytes < job->out.row_bytes))
            return false;
        if (collide(&job->in[i], &job->out))
            return false;
    }
    job->range[0] = has_footprint ? job->out.row_bytes : job->task == &parent ? 0 : job->out.rows;
    job->range[1] = has_footprint ? job->out.rows : 0;
    return !m->style.is_plain || job->range[0] * (job->range[1] ? job->range[1] : 1) <= job->task->grain;
}

static void make_steps(maker *m, step *steps, size_t count, const step *mother, unsigned depth) {
    static const ceria_task *const tasks[] = {&touch, &replace, &blend, &parent, &map, &mirror, &smooth};
    static const char *const devices[] = {NULL, "mock:0", "mock:1"};
    const bool is_chain = has_chains(m);
    const size_t slow_one_in = 1 + below(m, 30), rarely = is_chain ? 40 : 8;
    for (step *job = steps; job < steps + count; job++) {
        do
            *job = (step){.task = tasks[is_chain && !one_in(m, 8) ? 4 + below(m, 3) : below(m, 7)]};
        while (!try_views(m, job, mother));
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

static ceria_status run_step(uint8_t *const buffers[BUFFERS], size_t bytes, const step *job) {
    const ceria_span in[] = {span_of(buffers, &job->in[0]), span_of(buffers, &job->in[1])};
    const ceria_span out = span_of(buffers, &job->out);
    const size_t range[3] = {job->range[0], job->range[1] ? job->range[1] : 1, 1};
    const ceria_call call = {
        .end = {range[0], range[1], 1}, .range = range, .in = in, .out = &out, .params = &job};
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
                          (!(job->task->args[input_count(job)].flags & CERIA_OVERWRITES) &&
                           is_poisoned(poisoned, &job->out));
        for (size_t input = 0; input < input_count(job); input++)
            is_skipped |= is_poisoned(poisoned, &job->in[input]);
        const bool was_cancelled = job->is_to_be_cancelled && job->outcome == CERIA_CANCELLED;
        statuses[i] = is_skipped      ? CERIA_SKIPPED
                      : was_cancelled ? CERIA_CANCELLED
                                      : run_step(buffers, bytes, job);
        const ceria_span flags = span_of(poisoned, &job->out);
        for (size_t y = 0; statuses[i] && y < flags.rows; y++)
            memset(row_of(&flags, y), 1, flags.row_bytes);
        is_good &= statuses[i] == CERIA_OK;
        if (outcomes)
            outcomes[i] = statuses[i];
    }
    return is_good;
}
