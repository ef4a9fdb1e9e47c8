#include "launch.h"

enum { PLACES_GROUP = 256 };

void ceria__device_define(ceria_launch_shape *shape, const char *name, int64_t value) {
    size_t count = 0;
    while (shape->constants[count].name)
        count++;
    shape->constants[count].name = name;
    shape->constants[count].value = value;
}

static void define_precision(size_t real_bytes, ceria_launch_shape *shape) {
    if (real_bytes == sizeof(double))
        ceria__device_define(shape, "DOUBLE", true);
}

void ceria__device_shape_lines(const device_line *line, ceria_launch_shape *shape) {
    static const char *const radices[] = {"RADIX_0", "RADIX_1", "RADIX_2", "RADIX_3", "RADIX_4"};
    static const char *const pitches[] = {"PITCH_0", "PITCH_1", "PITCH_2", "PITCH_3"};
    define_precision(line->constraints.real_bytes, shape);
    ceria__device_define(shape, "ACROSS", line->constraints.across);
    ceria__device_define(shape, "LENGTH", line->length);
    ceria__device_define(shape, "SIZE", line->size);
    ceria__device_define(shape, "STAGES", line->stages);
    ceria__device_define(shape, "ITEMS", line->items);
    ceria__device_define(shape, "SLOTS", line->slots);
    ceria__device_define(shape, "LINES", line->lines);
    ceria__device_define(shape, "LINE_TURNS", line->line_turns);
    ceria__device_define(shape, "SPLIT", line->split);
    ceria__device_define(shape, "LINE_PITCH", line->line_pitch);
    ceria__device_define(shape, "TWIDDLES_AT", (int64_t)device_twiddles_at(line));
    for (size_t stage = 0; stage < DEVICE_MAX_STAGES; stage++)
        ceria__device_define(shape, radices[stage], stage < line->stages ? line->radix[stage] : 1);
    for (size_t stage = 0; stage + 1 < DEVICE_MAX_STAGES; stage++)
        ceria__device_define(shape, pitches[stage], line->pitch[stage]);

    shape->local[0] = line->constraints.across ? line->lines : line->items;
    shape->local[1] = line->constraints.across ? line->items : line->lines;
    shape->global[0] = divide_up(shape->global[0], line->lines) * shape->local[0];
    shape->global[1] = shape->local[1];
}

/* All lines lie along x, since GPUs count only 65,535 groups along y. */
void ceria__device_shape_places(const device_line *line, ceria_launch_shape *shape) {
    define_precision(line->constraints.real_bytes, shape);
    const size_t group = smaller(line->max_group_size, PLACES_GROUP);
    shape->global[0] = round_up(shape->global[0], group) * shape->global[1];
    shape->global[1] = 1;
    shape->local[0] = group;
}
