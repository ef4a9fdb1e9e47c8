/* Takes lines or columns through their stages, a few at a time. */
#include "plan.h"

static inline void run_middle_stages(const interleaved_plan *plan, char *scratch, size_t lines) {
    for (const interleaved_stage *stage = plan->stages + 1; stage + 1 < plan->stages + plan->stage_count;
         stage++)
        stage->run(stage, scratch, scratch, lines, NULL);
}

void ceria__interleaved_lines(const void *opaque, const char *from, char *to, size_t count, char *scratch) {
    const interleaved_plan *const plan = opaque;
    const interleaved_stage *const first = plan->stages, *const last = first + plan->stage_count - 1;
    for (;;) {
        const size_t lines = smaller(plan->at_once, count);
        const bool prefetches = plan->needs.prefetches;
        count -= lines;
        first->run(first, from, scratch, lines, prefetches && from != to ? to : NULL);
        run_middle_stages(plan, scratch, lines);
        from += count ? lines * first->from_distance : 0;
        last->run(last, scratch, to, lines, prefetches && count ? from : NULL);
        if (!count)
            return;
        to += lines * last->to_distance;
    }
}

/* Columns that are left over make one more vector of the last strip, which repeats some of the one before. */
void ceria__interleaved_columns(const void *opaque, const char *from, char *to, size_t count, char *scratch) {
    const interleaved_plan *const plan = opaque;
    const interleaved_stage *const first = plan->stages, *const last = first + plan->stage_count - 1;
    const size_t vector = bytes_in_vector(&plan->needs), bytes = count * 2 * plan->needs.real_bytes,
                 vectors = bytes >> __builtin_ctzl(vector);
    if (first == last) {
        first->run(first, from, to, vectors, NULL);
        return;
    }
    for (size_t done = 0; done < vectors; done += plan->at_once) {
        const size_t strip = smaller(plan->at_once, vectors - done);
        const bool has_tail = done + strip == vectors && vectors * vector < bytes;
        char *const tail = scratch + strip * plan->line_bytes;
        first->run(first, from + done * vector, scratch, strip, NULL);
        if (has_tail)
            first->run(first, from + bytes - vector, tail, 1, NULL);
        run_middle_stages(plan, scratch, strip + has_tail);
        last->run(last, scratch, to + done * vector, strip, NULL);
        if (has_tail)
            last->run(last, tail, to + bytes - vector, 1, NULL);
    }
}
