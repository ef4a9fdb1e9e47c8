/* Two real lines transformed as the real and imaginary parts of one complex line. Their half spectra
 * follow from the complex line's bins k and length - k. */

/* Twice bin k of the first line in .xy, and of the second in .zw. */
INLINE real4 separated(real2 bin, real2 mirror) {
    return (real4)(bin.x + mirror.x, bin.y - mirror.y, bin.y + mirror.y, mirror.x - bin.x);
}

/* The way back: the complex line's bin k in .xy, and its bin length - k in .zw. */
INLINE real4 merged(real4 bins) {
    return (real4)(bins.x - bins.w, bins.y + bins.z, bins.x + bins.w, bins.z - bins.y);
}

INLINE uint mirror_of(uint bin, uint length) {
    return bin == 0 ? 0 : length - bin;
}

#ifdef LINE_KERNEL

#define HALF_BINS (LENGTH / 2 + 1)

/* ---- Mirrors within the SPECTRUM ---- */

/* The slots with the bins up to LENGTH / 2 do the work for their mirrors too. Only half a line then passes
 * through local memory, so it needs no turns even with SPLIT. */
INLINE bool holds_low_bin(int slot) {
    return holds(SPECTRUM, slot) && lies_below(SPECTRUM, slot, HALF_BINS);
}

INLINE bool holds_high_bin(int slot) {
    return holds(SPECTRUM, slot) && !lies_below(SPECTRUM, slot, HALF_BINS);
}

/* For a low bin. All have another bin as their mirror, except bin 0 and the middle one of an even length. */
INLINE bool has_mirror(int slot) {
    return !lies_below(SPECTRUM, slot, 1) && lies_below(SPECTRUM, slot, (LENGTH + 1) / 2);
}

INLINE __local cell *cells_of_line(__local cell *cells) {
    return cells + line_in_group() * LINE_PITCH;
}

INLINE void put_mirror(__local cell *cells, int low_bin, real2 point) {
    UNROLLED (int turn = 0; turn <= SPLIT; turn++)
        put(cells_of_line(cells) + low_bin + (turn * (LENGTH / 2) - 1), point, turn);
}

INLINE void get_mirror(__local cell *cells, int low_bin, real2 *point) {
    UNROLLED (int turn = 0; turn <= SPLIT; turn++)
        get(cells_of_line(cells) + low_bin + (turn * (LENGTH / 2) - 1), point, turn);
}

/* Lets mirror_at() give the high bins to the slots of the low ones. */
INLINE void offer_mirrors(const real2 *v, __local cell *cells) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (int slot = 0; slot < slots_of(SPECTRUM); slot++)
        if (holds_high_bin(slot))
            put_mirror(cells, LENGTH - place_at(SPECTRUM, slot), v[slot]);
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE real2 mirror_at(const real2 *v, __local cell *cells, int slot) {
    real2 mirror = v[slot];
    if (has_mirror(slot))
        get_mirror(cells, place_at(SPECTRUM, slot), &mirror);
    return mirror;
}

/* The way back: each low slot sets its mirror, and then all take them. */
INLINE void set_mirror(__local cell *cells, int slot, real2 mirror) {
    if (has_mirror(slot))
        put_mirror(cells, place_at(SPECTRUM, slot), mirror);
}

INLINE void take_mirrors(real2 *v, __local cell *cells) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (int slot = 0; slot < slots_of(SPECTRUM); slot++)
        if (holds_high_bin(slot))
            get_mirror(cells, LENGTH - place_at(SPECTRUM, slot), v + slot);
}

/* ---- Pairs of real lines ---- */

/* The "paired" arrangement: in each round an item has one bin and its mirror. Neighbouring items take the
 * same bin of neighbouring lines, so that they touch whole sectors of a transposed spectrum. */
#define PAIR_ROUNDS ((HALF_BINS + ITEMS - 1) / ITEMS)

INLINE uint item_in_group(void) {
    return line_in_group() * ITEMS + this_item();
}

INLINE uint paired_line(void) {
    return (uint)get_group_id(0) * LINES + item_in_group() % LINES;
}

INLINE int paired_bin(int round) {
    return round * ITEMS + (int)(item_in_group() / LINES);
}

INLINE bool holds_pair(int round) {
    return (round + 1) * ITEMS <= HALF_BINS || paired_bin(round) < HALF_BINS;
}

INLINE __local cell *paired_cell(__local cell *cells, int round, bool mirrored) {
    __local cell *const line = cells + item_in_group() % LINES * LINE_PITCH;
    return !mirrored   ? line + paired_bin(0) + round * ITEMS
           : round > 0 ? line + (LENGTH - paired_bin(0)) - round * ITEMS
                       : line + mirror_of(paired_bin(0), LENGTH);
}

INLINE void spread_spectrum(const real2 *v, __local cell *cells, int turn) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (int slot = 0; slot < slots_of(SPECTRUM); slot++)
        if (holds(SPECTRUM, slot))
            put(cells_of_line(cells) + place_at(SPECTRUM, slot), v[slot], turn);
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void pair_turn(const real2 *v, real2 *bins, real2 *mirrors, __local cell *cells, int turn) {
    spread_spectrum(v, cells, turn);
    UNROLLED (int round = 0; round < PAIR_ROUNDS; round++)
        if (holds_pair(round)) {
            get(paired_cell(cells, round, false), bins + round, turn);
            get(paired_cell(cells, round, true), mirrors + round, turn);
        }
}

INLINE void unpair_turn(const real2 *bins, const real2 *mirrors, real2 *v, __local cell *cells, int turn) {
    if (turn > 0)
        barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (int round = 0; round < PAIR_ROUNDS; round++)
        if (holds_pair(round)) {
            put(paired_cell(cells, round, true), mirrors[round], turn);
            put(paired_cell(cells, round, false), bins[round], turn);
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (int slot = 0; slot < slots_of(SPECTRUM); slot++)
        if (holds(SPECTRUM, slot))
            get(cells_of_line(cells) + place_at(SPECTRUM, slot), v + slot, turn);
}

/* From the SIGNAL to the separated bins of each round. */
INLINE void transform_real_forward(real2 *v, real4 *pairs, __local cell *cells,
                                   __global const real2 *tables) {
    real2 bins[PAIR_ROUNDS] = {0}, mirrors[PAIR_ROUNDS] = {0};
    transform_forward(v, cells, tables);
    pair_turn(v, bins, mirrors, cells, 0);
    if (SPLIT)
        pair_turn(v, bins, mirrors, cells, 1);
    UNROLLED (int round = 0; round < PAIR_ROUNDS; round++)
        pairs[round] = separated(bins[round], mirrors[round]);
}

/* The way back, which gives 2 LENGTH times the signal. It must be the first to use `cells`. */
INLINE void transform_real_inverse(const real4 *pairs, real2 *v, __local cell *cells,
                                   __global const real2 *tables) {
    real2 bins[PAIR_ROUNDS], mirrors[PAIR_ROUNDS];
    UNROLLED (int round = 0; round < PAIR_ROUNDS; round++) {
        bins[round] = merged(pairs[round]).xy;
        mirrors[round] = merged(pairs[round]).zw;
    }
    clear(v);
    unpair_turn(bins, mirrors, v, cells, 0);
    if (SPLIT)
        unpair_turn(bins, mirrors, v, cells, 1);
    transform_inverse(v, cells, tables);
}

#endif
