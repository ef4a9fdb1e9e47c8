#include "signal_plan.h"

#include "cpu/blocks.h"
#include "fft/passes.h"

#include <math.h>

ceria_status ceria__check_option(const char *name, size_t value, size_t least, size_t most,
                                 ceria_error *error) {
    if (value < least || value > most)
        return ceria_set_error(error, CERIA_INVALID, "%s is %zu, but must be from %zu to %zu", name, value,
                               least, most);
    return CERIA_OK;
}

ceria_status ceria__check_values(const char *name, const double *values, size_t count, ceria_error *error) {
    if (!values)
        return ceria_set_error(error, CERIA_INVALID, "%s is NULL", name);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return ceria_set_error(error, CERIA_INVALID, "%s[%zu] is %g, but must be finite", name, i,
                                   values[i]);
    return CERIA_OK;
}

#define STEPS_ENTRY(isa, lanes) {SIGNAL_STEPS(isa##_4), SIGNAL_STEPS(isa##_8)},

ceria_status ceria__start_tables(const ceria_signal_format *format, size_t most_reals, signal_tables *tables,
                                 const signal_steps **steps, ceria_error *error) {
    static const signal_steps all_steps[][2] = {INSTRUCTION_SETS(STEPS_ENTRY)};
    if (ceria__check_precision(format->precision, error) != CERIA_OK ||
        ceria__check_option("channels", format->channels, 0, CERIA_MAX_SIGNAL_CHANNELS, error) != CERIA_OK)
        return CERIA_INVALID;
    const size_t bytes = real_bytes(format->precision), floats_in_real = bytes / sizeof(float);
    const instruction_set isa = choose_instruction_set(most_reals * floats_in_real);
    *steps = &all_steps[isa.index][format->precision];
    *tables = (signal_tables){.channels = greatest(format->channels, 1),
                              .parts = format->is_complex ? 2 : 1,
                              .real_bytes = bytes,
                              .lanes = isa.lanes / floats_in_real};
    tables->in_bytes = tables->out_bytes = tables->channels * tables->parts * bytes;
    return CERIA_OK;
}

ceria_status ceria__keep_tables(ceria_signal *plan, signal_tables *tables, size_t bytes, table_filler *fill,
                                ceria_error *error) {
    if (plan->base.device.is_host)
        ceria__lay_out_history(tables);
    else
        tables->history_bytes = round_up(tables->history * tables->in_bytes, SCRATCH_ALIGNMENT);
    plan->tables = ceria__keep_plan(plan->base.scheduler, tables, bytes, fill, &plan->tables_buffer, error);
    if (!plan->tables)
        return error->status;
    ceria_name_buffer(plan->tables_buffer, "signal tables");
    return CERIA_OK;
}

void *ceria__make_device_values(ceria_signal *plan, size_t bytes, ceria_error *error) {
    plan->device_values = ceria_alloc(plan->base.scheduler, bytes);
    return ceria_acquire(plan->base.scheduler, plan->device_values, error);
}

void ceria__destroy_signal_plan(void *any_plan) {
    const ceria_signal *const plan = any_plan;
    if (plan->transform)
        plan->engine->free(plan->transform);
    ceria_free(plan->base.scheduler, plan->tables_buffer);
    ceria_free(plan->base.scheduler, plan->device_values);
}

void ceria_signal_free(ceria_signal *plan) {
    ceria__free_plan(plan);
}
