/* Takes lines or columns through their stages, a few at a time. */
#include "common/prefetch.h"
#include "plan.h"

#include <string.h>

/* Takes the next bytes of what the caller needs later, for a stage to fetch. */
INLINE const char *take_ahead(prefetcher *ahead, size_t bytes) {
    if (!ahead || !ahead->now.runs)
        return NULL;
    const char *const start = ahead->now.run + ahead->done;
    ahead->done += bytes;
    if (ahead->done >= ahead->now.run_bytes) {
        ahead->done = ahead->now.run_bytes;
        prefetch_some(ahead, 0); /* which moves on to the next run */
    }
    return start;
}

/* A stage fetches `own`, or else a part of `ahead`. */
INLINE void run_stage(const interleaved_plan *plan, const interleaved_stage *stage, const char *from,
                      char *to, size_t lines, const char *own, prefetcher *ahead) {
    stage->run(stage, from, to, lines, own ? own : take_ahead(ahead, lines * plan->bytes_in_stage));
}

INLINE void run_middle_stages(const interleaved_plan *plan, char *scratch, size_t lines, prefetcher *ahead) {
    for (const interleaved_stage *stage = plan->stages + 1; stage + 1 < plan->stages + plan->stage_count;
         stage++)
        run_stage(plan, stage, scratch, scratch, lines, NULL, ahead);
}

INLINE void run_lines(const interleaved_plan *plan, const char *from, char *to, size_t count, char *scratch,
                      prefetcher *ahead) {
    const interleaved_stage *const first = plan->stages, *const last = first + plan->stage_count - 1;
    for (;;) {
        const size_t lines = smaller(plan->at_once, count);
        count -= lines;
        const bool prefetches = count && plan->needs.prefetches;
        const char *const next_from = count ? from + lines * first->from_distance : NULL;
        char *const next_to = count ? to + lines * last->to_distance : NULL;
        run_stage(plan, first, from, scratch, lines, plan->needs.prefetches && from != to ? to : NULL, ahead);
        run_middle_stages(plan, scratch, lines, ahead);
        run_stage(plan, last, scratch, to, lines, prefetches ? next_from : NULL, ahead);
        if (!count)
            return;
        from = next_from;
        to = next_to;
    }
}

/* An only stage may work in place. So a last vector that repeats columns goes first, to the scratch memory.
 */
static void save_last_vector(const interleaved_stage *stage, const char *from, char *scratch, size_t vector) {
    interleaved_stage to_scratch = *stage;
    to_scratch.to_stride = vector;
    stage->run(&to_scratch, from, scratch, 1, NULL);
}

static void store_rest(const interleaved_stage *stage, const char *saved, size_t pitch, char *to,
                       size_t bytes) {
    const size_t rows = stage->radix, stride = stage->to_stride;
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t))
        for (size_t row = 0; row < rows; row++)
            memcpy(to + row * stride + at, saved + row * pitch + at, sizeof(uint64_t));
}

/* Columns that are left over make one more vector of the last strip, which repeats some of the one before. */
INLINE void run_columns(const interleaved_plan *plan, const char *from, char *to, size_t count, char *scratch,
                        prefetcher *ahead) {
    const interleaved_stage *const first = plan->stages, *const last = first + plan->stage_count - 1;
    const size_t vector = bytes_in_vector(&plan->needs), bytes = count * 2 * plan->needs.real_bytes,
                 vectors = bytes >> __builtin_ctzl(vector);
    if (first == last) {
        const size_t rest = bytes - vectors * vector;
        if (rest)
            save_last_vector(first, from + bytes - vector, scratch, vector);
        run_stage(plan, first, from, to, vectors, NULL, ahead);
        if (rest)
            store_rest(first, scratch + vector - rest, vector, to + bytes - rest, rest);
        return;
    }
    for (size_t done = 0; done < vectors; done += plan->at_once) {
        const size_t strip = smaller(plan->at_once, vectors - done);
        const bool has_tail = done + strip == vectors && vectors * vector < bytes;
        char *const tail = scratch + strip * plan->line_bytes;
        run_stage(plan, first, from + done * vector, scratch, strip, NULL, ahead);
        if (has_tail)
            first->run(first, from + bytes - vector, tail, 1, NULL);
        run_middle_stages(plan, scratch, strip + has_tail, ahead);
        run_stage(plan, last, scratch, to + done * vector, strip, NULL, ahead);
        if (has_tail)
            last->run(last, tail, to + bytes - vector, 1, NULL);
    }
}

void ceria__interleaved_lines(const void *plan, const char *from, char *to, size_t count, char *scratch) {
    run_lines(plan, from, to, count, scratch, NULL);
}

void ceria__interleaved_columns(const void *plan, const char *from, char *to, size_t count, char *scratch) {
    run_columns(plan, from, to, count, scratch, NULL);
}

void ceria__interleaved_run(const interleaved_plan *plan, const char *from, char *to, size_t count,
                            char *scratch, prefetcher *ahead) {
    if (!ahead || is_only_stage(plan->stages->kind))
        plan->run(plan, from, to, count, scratch);
    else if (plan->needs.is_columns)
        run_columns(plan, from, to, count, scratch, ahead);
    else
        run_lines(plan, from, to, count, scratch, ahead);
}
