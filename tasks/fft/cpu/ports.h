/* Moves lines between memory and the lanes. */
#ifndef CERIA_TRANSFORM_CPU_PORTS_H
#define CERIA_TRANSFORM_CPU_PORTS_H

#include "common/vector.h"
#include "plan.h"

/* Lines on one side of a unit. Several groups are always whole, and their lines evenly spaced. */
typedef struct line_set {
    real *start[LANES]; /* of the first group's lines; lanes without one repeat the last, values and all */
    size_t distance;    /* in reals, if the lines are whole groups; otherwise 0 */
    size_t groups;
    size_t last; /* no group starts after this line: the last one may overlap the one before */
} line_set;

INLINE size_t offset_of_group(const line_set *set, size_t group) {
    return smaller(group * LANES, set->last) * set->distance;
}

/* Group g is in `vectors` from point g * group_points on. */
#define load_lines FOR_ISA(ceria__load_lines)
void load_lines(const port *side, const line_set *from, reals *vectors, size_t group_points);

#define store_lines FOR_ISA(ceria__store_lines)
void store_lines(const port *side, const reals *vectors, size_t group_points, const line_set *to);

#endif
