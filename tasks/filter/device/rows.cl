/* The first and last passes, for rows that fit a work-group. The spectrum is stored transposed: its row k
 * holds bin k of every row of the picture, and is a "column" to the middle pass.
 *
 * With MIRRORED edges, a column's real parts are one DCT coefficient and its imaginary parts another: usually
 * k and LENGTH - k. A filter `is_narrow` if it needs no coefficient from LENGTH / 2 on. Then each column
 * takes its two from two successive rounds, which halves the columns.
 *
 * A GPU is slow to write half a sector, but not to read one. So where a group has too few lines to fill a
 * sector, the first pass writes each group's bins in order, and the middle pass gathers them. STAGED is then
 * the lines of a group, and otherwise 0. */

INLINE void specialize(filter_pass *pass) {
#ifdef CHANNELS
    pass->channels = CHANNELS;
    pass->is_narrow = IS_NARROW;
    pass->adds_picture = ADDS_PICTURE;
#endif
}

INLINE int sample_in_slot(int slot) {
    return sample_of(place_at(SIGNAL, slot), LENGTH, lies_below(SIGNAL, slot, (LENGTH + 1) / 2));
}

INLINE float2 turn_in_round(__global const float2 *turns, int round) {
    return turns[holds_pair(round) ? paired_bin(round) : 0];
}

#if !BACK

LINE_KERNEL void filter_rows_forward(CERIA_BUFFER(tables), CERIA_BUFFER(turns), CERIA_BUFFER(in),
                                     CERIA_BUFFER(spectrum), CERIA_BUFFER(levels), filter_pass pass) {
    __local cell cells[CELLS];
    specialize(&pass);
    const channel picture = CHANNEL_OF(in, pass);
    const float level = level_of(picture, LENGTH);
    if (this_line() == 0 && this_item() == 0)
        *CERIA_ROW(float, levels, 0) = level;

    float2 v[SLOTS];
    clear(v);
    UNROLLED (int slot = 0; slot < slots_of(SIGNAL); slot++)
        if (holds(SIGNAL, slot))
            v[slot] = load_pair(picture, sample_in_slot(slot), this_line(), level);
    float4 pairs[PAIR_ROUNDS + 1];
    transform_real_forward(v, pairs, cells, CERIA_ROW(float2, tables, 0));
    pairs[PAIR_ROUNDS] = 0;
    UNROLLED (int round = 0; round < (MIRRORED ? PAIR_ROUNDS : 0); round++)
        pairs[round] = turned(pairs[round], turn_in_round(CERIA_ROW(float2, turns, 0), round));
    if (MIRRORED && pass.is_narrow) {
        UNROLLED (int round = 0; round < PAIR_ROUNDS; round += 2)
            pairs[round / 2] =
                (float4)(pairs[round].x, pairs[round + 1].x, pairs[round].z, pairs[round + 1].z);
    }

    UNROLLED (int round = 0; round < PAIR_ROUNDS; round++) {
        if (paired_bin(round) >= pass.columns || paired_line() >= lines_of(pass))
            continue;
        if (STAGED)
            CERIA_ROW(float4, spectrum, get_group_id(0))
        [round * ITEMS * LINES + item_in_group()] = pairs[round];
        else CERIA_ROW(float4, spectrum, paired_bin(round))[paired_line()] = pairs[round];
    }
}

#else

LINE_KERNEL void filter_rows_back(CERIA_BUFFER(tables), CERIA_BUFFER(turns), CERIA_BUFFER(spectrum),
                                  CERIA_BUFFER(levels), CERIA_BUFFER(in), CERIA_BUFFER(out),
                                  filter_pass pass) {
    __local cell cells[CELLS];
    specialize(&pass);
    const uint line = min(paired_line(), lines_of(pass) - 1);
    const float level = *CERIA_ROW(float, levels, 0);
    float4 pairs[PAIR_ROUNDS];
    UNROLLED (int round = 0; round < PAIR_ROUNDS; round++)
        pairs[round] = load_bins(SPECTRUM_BUFFER, paired_bin(round), line, pass);
    if (MIRRORED && pass.is_narrow) {
        UNROLLED (int round = PAIR_ROUNDS - 1; round >= 0; round--) {
            const float2 both_rows = round % 2 ? pairs[round / 2].yw : pairs[round / 2].xz;
            pairs[round] = (float4)(both_rows.x, 0, both_rows.y, 0);
        }
    }
    UNROLLED (int round = 0; round < (MIRRORED ? PAIR_ROUNDS : 0); round++)
        pairs[round] = turned(pairs[round], conjugate(turn_in_round(CERIA_ROW(float2, turns, 0), round)));
    float2 v[SLOTS];
    transform_real_inverse(pairs, v, cells, CERIA_ROW(float2, tables, 0));

    const channel picture = CHANNEL_OF(out, pass);
    if (this_line() < lines_of(pass) && pass.adds_picture) {
        const channel original = CHANNEL_OF(in, pass);
        UNROLLED (int slot = 0; slot < slots_of(SIGNAL); slot++)
            if (holds(SIGNAL, slot))
                v[slot] += pass.picture_gain * load_pair(original, sample_in_slot(slot), this_line(), level);
    }
    if (this_line() < lines_of(pass)) {
        UNROLLED (int slot = 0; slot < slots_of(SIGNAL); slot++)
            if (holds(SIGNAL, slot))
                store_pair(picture, sample_in_slot(slot), this_line(), v[slot], level, pass);
    }
}

#endif
