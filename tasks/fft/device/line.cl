/* Transforms whole lines within one work-group. line_plan.h explains the constants.
 *
 * Each item of a line keeps SLOTS points in registers. A Stockham stage is twiddles and butterflies on
 * those, and between stages the items exchange points through local memory. Going back runs the same
 * network in reverse, so it starts from the very registers in which going forward ends.
 *
 * An "arrangement" says which point each slot of each item holds. Every item of a group must make the
 * calls that take `cells`, since they have barriers.
 *
 * Places are signed and their constant part is added last. Such sums cannot wrap, so a GPU keeps one address
 * for all slots and puts the rest into its instructions. */

#if SPLIT
typedef real cell;
#else
typedef real2 cell;
#endif

#define LINE_KERNEL                                                                                          \
    __kernel __attribute__((reqd_work_group_size(ACROSS ? LINES : ITEMS, ACROSS ? ITEMS : LINES, 1)))
#define IN_HALVES (LINE_TURNS > LINES)
#define RESIDENT_LINES (IN_HALVES ? 1 : LINES / LINE_TURNS)
#define CELLS (RESIDENT_LINES * LINE_PITCH)
#define CHIRPED (SIZE != LENGTH)

/* Arrangements are named by the stage that they enter or leave. */
#define SIGNAL 0
#define SPECTRUM (CHIRPED ? 0 : STAGES - 1)

INLINE int radix_of(int stage) {
    return stage == 0   ? RADIX_0
           : stage == 1 ? RADIX_1
           : stage == 2 ? RADIX_2
           : stage == 3 ? RADIX_3
                        : RADIX_4;
}

/* The length of the transforms that earlier stages have finished. */
INLINE int span_of(int stage) {
    return (stage > 0 ? RADIX_0 : 1) * (stage > 1 ? RADIX_1 : 1) * (stage > 2 ? RADIX_2 : 1) *
           (stage > 3 ? RADIX_3 : 1);
}

INLINE int butterflies_of(int stage) {
    return SIZE / radix_of(stage);
}

INLINE int slots_of(int stage) {
    return (butterflies_of(stage) + ITEMS - 1) / ITEMS * radix_of(stage);
}

INLINE int this_item(void) {
    return (int)get_local_id(ACROSS ? 1 : 0);
}

INLINE int line_in_group(void) {
    return (int)get_local_id(ACROSS ? 0 : 1);
}

INLINE uint this_line(void) {
    return (uint)get_group_id(0) * LINES + line_in_group();
}

/* False where a stage's last round of butterflies has none left for this item. */
INLINE bool is_busy(int stage, int slot) {
    const int first = slot / radix_of(stage) * ITEMS;
    return first + ITEMS <= butterflies_of(stage) || first + this_item() < butterflies_of(stage);
}

/* An idle item repeats a busy one's butterfly, so that only its stores need a guard. */
INLINE int butterfly_at(int stage, int slot) {
    return is_busy(stage, slot) ? slot / radix_of(stage) * ITEMS + this_item() : 0;
}

/* The place in the line of a slot's point, for the SIGNAL or the SPECTRUM. */
INLINE int place_at(int arrangement, int slot) {
    return butterfly_at(arrangement, slot) + slot % radix_of(arrangement) * butterflies_of(arrangement);
}

/* Whether a busy slot's place is below `bound`. For most slots the answer is the same in all items, and then
 * the compiler knows it. */
INLINE bool lies_below(int arrangement, int slot, int bound) {
    const int radix = radix_of(arrangement);
    const int first = slot / radix * ITEMS + slot % radix * butterflies_of(arrangement);
    return first + ITEMS <= bound || (first < bound && first + this_item() < bound);
}

/* The slots that can hold a point of the line, as opposed to the padding of a chirped one. */
INLINE bool may_hold(int arrangement, int slot) {
    return slot < slots_of(arrangement) &&
           slot % radix_of(arrangement) * butterflies_of(arrangement) < LENGTH;
}

INLINE bool holds(int arrangement, int slot) {
    return may_hold(arrangement, slot) && is_busy(arrangement, slot) &&
           (CHIRPED ? place_at(arrangement, slot) < LENGTH : true);
}

/* After a stage, a line is many short transforms. This is where bin `bin` of transform `part` waits among the
 * line's cells. */
INLINE int cell_after(int stage, int bin, int part) {
    const int pitch = stage == 0 ? PITCH_0 : stage == 1 ? PITCH_1 : stage == 2 ? PITCH_2 : PITCH_3;
    return pitch > 0 ? part * pitch + bin : bin * -pitch + part;
}

/* The cell that a slot fills on leaving a stage, or takes on entering it. */
INLINE __local cell *cell_at(__local cell *cells, int stage, int slot, bool entering) {
    const uint span = span_of(stage), j = butterfly_at(stage, slot), r = slot % radix_of(stage);
    return cells +
           ((int)(line_in_group() % (uint)RESIDENT_LINES) * LINE_PITCH +
            cell_after(stage - entering, j % span, j / span)) +
           (entering ? cell_after(stage - 1, 0, r * (butterflies_of(stage) / span))
                     : cell_after(stage, r * span, 0));
}

/* With SPLIT, the real parts pass through local memory in turn 0 and the imaginary parts in turn 1. */
INLINE void put(__local cell *to, real2 point, int turn) {
#if SPLIT
    *to = turn == 0 ? point.x : point.y;
#else
    *to = point;
#endif
}

INLINE void get(__local const cell *from, real2 *point, int turn) {
#if SPLIT
    *point = turn == 0 ? (real2)(*from, point->y) : (real2)(point->x, *from);
#else
    *point = *from;
#endif
}

INLINE void exchange_turn(real2 *v, __local cell *cells, int from, int to, int turn, bool takes_part) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (int slot = 0; slot < slots_of(from); slot++)
        if (takes_part && is_busy(from, slot))
            put(cell_at(cells, from, slot, to < from), v[slot], turn);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (int slot = 0; slot < slots_of(to); slot++)
        if (takes_part)
            get(cell_at(cells, to, slot, from < to), v + slot, turn);
}

INLINE void exchange_lines(real2 *v, __local cell *cells, int from, int to, int line_turn) {
    const bool takes_part = LINE_TURNS == 1 || line_in_group() / RESIDENT_LINES == line_turn;
    exchange_turn(v, cells, from, to, 0, takes_part);
    if (SPLIT)
        exchange_turn(v, cells, from, to, 1, takes_part);
}

/* The later half of a line's short transforms are those of the later rounds of butterflies on leaving a
 * stage, and those of each butterfly's later points on entering the next. So all items agree on a slot's
 * half. */
INLINE int half_of(int stage, int slot, bool entering) {
    return entering ? slot % radix_of(stage) >= radix_of(stage) / 2 : slot >= slots_of(stage) / 2;
}

/* A slot of the later half uses the cell of its counterpart in the earlier one. */
INLINE __local cell *cell_in_half(__local cell *cells, int stage, int slot, bool entering) {
    const int apart = (entering ? radix_of(stage) : slots_of(stage)) / 2;
    return cell_at(cells, stage, slot - half_of(stage, slot, entering) * apart, entering);
}

INLINE void exchange_half(const real2 *v, real2 *next, __local cell *cells, int from, int to, int turn,
                          int which) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (int slot = 0; slot < slots_of(from); slot++)
        if (half_of(from, slot, to < from) == which)
            put(cell_in_half(cells, from, slot, to < from), v[slot], turn);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (int slot = 0; slot < slots_of(to); slot++)
        if (half_of(to, slot, from < to) == which)
            get(cell_in_half(cells, to, slot, from < to), next + slot, turn);
}

/* Each turn frees as many registers as it fills, so the second array costs none. */
INLINE void exchange_in_halves(real2 *v, __local cell *cells, int from, int to) {
    real2 next[SLOTS];
    UNROLLED (int slot = 0; slot < SLOTS; slot++)
        next[slot] = 0;
    exchange_half(v, next, cells, from, to, 0, 0);
    exchange_half(v, next, cells, from, to, 0, 1);
    exchange_half(v, next, cells, from, to, 1, 0);
    exchange_half(v, next, cells, from, to, 1, 1);
    UNROLLED (int slot = 0; slot < SLOTS; slot++)
        v[slot] = next[slot];
}

INLINE void exchange(real2 *v, __local cell *cells, int from, int to) {
    if (IN_HALVES) {
        exchange_in_halves(v, cells, from, to);
        return;
    }
    exchange_lines(v, cells, from, to, 0);
    if (LINE_TURNS > 1)
        exchange_lines(v, cells, from, to, 1);
}

INLINE void run_stage(real2 *v, __global const real2 *tables, int stage, bool back) {
    const int radix = radix_of(stage), span = span_of(stage);
    UNROLLED (int slot = 0; slot < slots_of(stage); slot += radix) {
        if (back)
            butterfly(v + slot, radix);
        if (stage > 0)
            twiddle(v + slot, radix, tables + TWIDDLES_AT + 8 * span + (uint)butterfly_at(stage, slot) % span,
                    span);
        if (!back)
            butterfly(v + slot, radix);
    }
}

INLINE void step_forward(real2 *v, __local cell *cells, __global const real2 *tables, int stage) {
    exchange(v, cells, stage - 1, stage);
    run_stage(v, tables, stage, false);
}

INLINE void step_back(real2 *v, __local cell *cells, __global const real2 *tables, int stage) {
    run_stage(v, tables, stage, true);
    exchange(v, cells, stage, stage - 1);
}

/* The stages are spelt out because a barrier in a loop is slow on CPU devices. */
INLINE void network_forward(real2 *v, __local cell *cells, __global const real2 *tables) {
    run_stage(v, tables, 0, false);
    if (STAGES > 1)
        step_forward(v, cells, tables, 1);
    if (STAGES > 2)
        step_forward(v, cells, tables, 2);
    if (STAGES > 3)
        step_forward(v, cells, tables, 3);
    if (STAGES > 4)
        step_forward(v, cells, tables, 4);
}

INLINE void network_back(real2 *v, __local cell *cells, __global const real2 *tables) {
    /* This adds 0, which compilers cannot know. They would keep the forward network's addresses in registers
     * to use them again here, and on some GPUs spill. */
    cells += get_group_id(1);
    tables += get_group_id(1);
    if (STAGES > 4)
        step_back(v, cells, tables, 4);
    if (STAGES > 3)
        step_back(v, cells, tables, 3);
    if (STAGES > 2)
        step_back(v, cells, tables, 2);
    if (STAGES > 1)
        step_back(v, cells, tables, 1);
    run_stage(v, tables, 0, true);
}

INLINE void clear(real2 *v) {
    UNROLLED (int slot = 0; slot < SLOTS; slot++)
        v[slot] = 0;
}

INLINE void swap_parts(real2 *v) {
    UNROLLED (int slot = 0; slot < SLOTS; slot++)
        v[slot] = v[slot].yx;
}

/* Circular convolution of SIZE points with the line whose spectrum is `response`. */
INLINE void convolve(real2 *v, __local cell *cells, __global const real2 *tables,
                     __global const real2 *response) {
    network_forward(v, cells, tables);
    UNROLLED (int slot = 0; slot < slots_of(STAGES - 1); slot++)
        v[slot] = times(v[slot], response[place_at(STAGES - 1, slot)]);
    swap_parts(v);
    network_back(v, cells, tables);
    swap_parts(v);
}

/* The table is 0 from LENGTH on, which makes the padding. */
INLINE void apply_chirp(real2 *v, __global const real2 *chirp) {
    UNROLLED (int slot = 0; slot < slots_of(0); slot++)
        v[slot] = may_hold(0, slot) ? times(v[slot], chirp[place_at(0, slot)]) : 0;
}

/* Bluestein's transform of any length, as a convolution. */
INLINE void transform_chirped(real2 *v, __local cell *cells, __global const real2 *tables) {
    apply_chirp(v, tables);
    convolve(v, cells, tables, tables + SIZE);
    apply_chirp(v, tables);
}

/* From the SIGNAL to the SPECTRUM. Slots that hold no point must be finite. */
INLINE void transform_forward(real2 *v, __local cell *cells, __global const real2 *tables) {
    if (CHIRPED)
        transform_chirped(v, cells, tables);
    else
        network_forward(v, cells, tables);
}

/* From the SPECTRUM to LENGTH times the SIGNAL. */
INLINE void transform_inverse(real2 *v, __local cell *cells, __global const real2 *tables) {
    swap_parts(v);
    if (CHIRPED)
        transform_chirped(v, cells, tables);
    else
        network_back(v, cells, tables);
    swap_parts(v);
}

INLINE void load_line(real2 *v, __global const real2 *line, int arrangement) {
    UNROLLED (int slot = 0; slot < slots_of(arrangement); slot++)
        if (holds(arrangement, slot))
            v[slot] = line[place_at(arrangement, slot)];
}

INLINE void store_line(const real2 *v, __global real2 *line, int arrangement) {
    UNROLLED (int slot = 0; slot < slots_of(arrangement); slot++)
        if (holds(arrangement, slot))
            line[place_at(arrangement, slot)] = v[slot];
}
