#include "steps.h"

void FOR_ISA(ceria__run_step)(const cpu_axis *plan, step_kind kind, const step_memory *memory, size_t begin,
                              size_t end) {
    if (kind == STEP_FLAT)
        run_flat_step(plan, kind, memory, begin, end);
    else if (kind == STEP_COLUMNS || kind == STEP_ROWS)
        run_matrix_step(plan, kind, memory, begin, end);
    else if (kind == STEP_LINES || kind == STEP_FILTER || kind == STEP_COPY_FACTORS)
        run_line_step(plan, kind, memory, begin, end);
    else if (kind == STEP_COSINES)
        run_cosine_step(plan, kind, memory, begin, end);
    else
        run_pointwise_step(plan, kind, memory, begin, end);
}
