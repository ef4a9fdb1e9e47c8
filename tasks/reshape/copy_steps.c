/* Two sequences whose axes can be split into common ones are boxes side by side, and any range of their
 * elements is a few boxes. Where they cannot, the elements pass through a packed array, which fits both. */
#include "array_checks.h"
#include "common/sizes.h"

#include <stdlib.h>

/* Merges the axes that the first `count` elements use. The last is then taken as endless. */
static sequence merged(const sequence *elements, size_t count) {
    sequence fewer = {.first = elements->first};
    struct sequence_axis *last = NULL;
    for (size_t i = 0, covered = 1; i < elements->rank && covered < count; i++) {
        const struct sequence_axis axis = elements->axes[i];
        if (axis.extent == 1)
            continue;
        if (last && axis.stride == last->extent * last->stride)
            last->extent *= axis.extent;
        else
            *(last = &fewer.axes[fewer.rank++]) = axis;
        covered = __builtin_mul_overflow(covered, axis.extent, &covered) ? SIZE_MAX : covered;
    }
    fewer.rank = greatest(fewer.rank, 1);
    return fewer;
}

/* Moves a merged sequence by `count` elements, if that is a whole number of steps along its last axis. */
static bool slide(sequence *elements, size_t count, bool is_forward) {
    for (size_t i = 0; i + 1 < elements->rank; i++) {
        if (count % elements->axes[i].extent)
            return false;
        count /= elements->axes[i].extent;
    }
    elements->first += (is_forward ? count : 0 - count) * elements->axes[elements->rank - 1].stride;
    return true;
}

/* Gives merged sequences the same extents. Returns false, and leaves them, if there are none. */
static bool align_axes(sequence *a, sequence *b) {
    sequence pair[2] = {*a, *b}, aligned[2] = {{.first = a->first}, {.first = b->first}};
    size_t at[2] = {0, 0};
    for (size_t rank = 0; rank < BOX_AXES; rank++) {
        struct sequence_axis *const axes[2] = {&pair[0].axes[at[0]], &pair[1].axes[at[1]]};
        const bool is_endless[2] = {at[0] + 1 == pair[0].rank, at[1] + 1 == pair[1].rank};
        const size_t extent =
            smaller(is_endless[0] ? SIZE_MAX : axes[0]->extent, is_endless[1] ? SIZE_MAX : axes[1]->extent);
        for (size_t side = 0; side < 2; side++) {
            if (!is_endless[side] && axes[side]->extent % extent)
                return false;
            aligned[side].axes[aligned[side].rank++] = (struct sequence_axis){extent, axes[side]->stride};
            *axes[side] = (struct sequence_axis){axes[side]->extent / extent, axes[side]->stride * extent};
            at[side] += !is_endless[side] && axes[side]->extent == 1;
        }
        if (is_endless[0] && is_endless[1]) {
            *a = aligned[0];
            *b = aligned[1];
            return true;
        }
    }
    return false;
}

typedef struct side {
    array_part part;
    sequence elements;
} side;

/* The largest box of aligned sequences that starts at element `begin` and stays before `end`. */
static box box_at(const sequence *from, const sequence *to, size_t element_bytes, size_t begin, size_t end) {
    box copy = {.element_bytes = element_bytes};
    size_t from_first = from->first, to_first = to->first, room = end - begin;
    for (size_t i = 0; i < from->rank; i++) {
        const size_t whole = from->axes[i].extent, index = begin % whole,
                     extent = smaller(whole - index, room);
        from_first += index * from->axes[i].stride;
        to_first += index * to->axes[i].stride;
        if (extent)
            copy.axes[copy.rank++] =
                (box_axis){extent, (ptrdiff_t)from->axes[i].stride, (ptrdiff_t)to->axes[i].stride};
        begin /= whole;
        room = extent == whole ? room / whole : 0;
    }
    copy.from = (ptrdiff_t)from_first;
    copy.to = (ptrdiff_t)to_first;
    return copy;
}

static bool add_boxes(step_list *list, size_t element_bytes, const side *from, const side *to, size_t begin,
                      size_t end) {
    while (begin < end) {
        copy_step *const steps = realloc(list->steps, (list->count + 1) * sizeof *steps);
        if (!steps)
            return false;
        list->steps = steps;
        copy_step *const step = &steps[list->count++];
        *step = (copy_step){box_at(&from->elements, &to->elements, element_bytes, begin, end), from->part,
                            to->part};
        begin += ceria__box_bytes(&step->copy) / element_bytes;
        ceria__simplify_box(&step->copy);
    }
    return true;
}

/* Copies the first `count` elements of one side to the other's from `skipped` on. False without memory. */
static bool add_copy(step_list *list, size_t element_bytes, const side *from, const side *to, size_t skipped,
                     size_t count) {
    side a = {from->part, merged(&from->elements, count)},
         b = {to->part, merged(&to->elements, skipped + count)};
    const bool starts_together = slide(&b.elements, skipped, true);
    const size_t begin = starts_together ? 0 : skipped;
    if ((starts_together || slide(&a.elements, skipped, false)) && align_axes(&a.elements, &b.elements))
        return add_boxes(list, element_bytes, &a, &b, begin, begin + count);
    const side work = {PART_WORK, {.rank = 1, .axes = {{count, element_bytes}}}};
    list->spans[PART_WORK].bytes = greatest(list->spans[PART_WORK].bytes, count * element_bytes);
    return add_copy(list, element_bytes, from, &work, 0, count) &&
           add_copy(list, element_bytes, &work, to, skipped, count);
}

static ceria_status make_steps(ceria_reshape_fault fault, const rearrangement *all, step_list *list,
                               ceria_error *error) {
    *list = (step_list){.count = 0};
    if (fault)
        return CERIA_INVALID;
    const size_t size = all->element_bytes, count = all->result.count,
                 taken = smaller(all->source.count, count);
    const side result = {PART_RESULT, all->result};
    list->spans[PART_RESULT] = all->result.span;
    list->fills_result = all->result.span.bytes == count * size;
    bool has_memory = true;
    if (taken) {
        list->spans[PART_SOURCE] = all->source.span;
        has_memory = add_copy(list, size, &(side){PART_SOURCE, all->source}, &result, 0, taken);
    }
    if (taken < count && has_memory) {
        side pad = {PART_PAD, all->pad};
        pad.elements.axes[pad.elements.rank++] = (struct sequence_axis){count, 0};
        list->spans[PART_PAD] = all->pad.span;
        has_memory = add_copy(list, size, &pad, &result, taken, count - taken);
    }
    return has_memory ? CERIA_OK : ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a plan");
}

ceria_status ceria__reshape_steps(const ceria_reshape_options *options, step_list *list, ceria_error *error) {
    rearrangement all;
    return make_steps(ceria__read_reshape(options, &all, error), &all, list, error);
}

ceria_status ceria__permute_steps(const ceria_permute_options *options, step_list *list, ceria_error *error) {
    rearrangement all;
    return make_steps(ceria__read_permute(options, &all, error), &all, list, error);
}

ceria_status ceria__strided_copy_steps(const ceria_copy_options *options, step_list *list,
                                       ceria_error *error) {
    rearrangement all;
    return make_steps(ceria__read_strided_copy(options, &all, error), &all, list, error);
}
