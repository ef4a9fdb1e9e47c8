/* The first and last passes, for rows that fit a work-group. The spectrum is stored transposed: its row k
 * holds bin k of every row of the picture. */

#if !BACK

LINE_KERNEL void filter_rows_forward(CERIA_BUFFER(tables), CERIA_BUFFER(in), CERIA_BUFFER(spectrum),
                                     CERIA_BUFFER(levels), filter_pass pass) {
    __local cell cells[CELLS];
    const channel picture = CHANNEL_OF(in, pass);
    const float level = level_of(picture, LENGTH);
    if (this_line() == 0 && this_item() == 0)
        *CERIA_ROW(float, levels, 0) = level;

    float2 v[SLOTS];
    clear(v);
    UNROLLED (int slot = 0; slot < slots_of(SIGNAL); slot++)
        if (holds(SIGNAL, slot))
            v[slot] = load_pair(picture, place_at(SIGNAL, slot), this_line(), level);
    float4 pairs[PAIR_ROUNDS];
    transform_real_forward(v, pairs, cells, CERIA_ROW(float2, tables, 0));
    UNROLLED (int round = 0; round < PAIR_ROUNDS; round++)
        if (paired_bin(round) < pass.columns && paired_line() < lines_of(pass))
            CERIA_ROW(float4, spectrum, paired_bin(round))[paired_line()] = pairs[round];
}

#else

LINE_KERNEL void filter_rows_back(CERIA_BUFFER(tables), CERIA_BUFFER(spectrum), CERIA_BUFFER(levels),
                                  CERIA_BUFFER(in), CERIA_BUFFER(out), filter_pass pass) {
    __local cell cells[CELLS];
    const uint line = min(paired_line(), lines_of(pass) - 1);
    float4 pairs[PAIR_ROUNDS];
    UNROLLED (int round = 0; round < PAIR_ROUNDS; round++)
        pairs[round] = load_bins(SPECTRUM_BUFFER, paired_bin(round), line, pass);
    float2 v[SLOTS];
    transform_real_inverse(pairs, v, cells, CERIA_ROW(float2, tables, 0));

    const channel picture = CHANNEL_OF(out, pass);
    const float level = *CERIA_ROW(float, levels, 0);
    if (this_line() < lines_of(pass) && pass.subtracts) {
        const channel original = CHANNEL_OF(in, pass);
        UNROLLED (int slot = 0; slot < slots_of(SIGNAL); slot++)
            if (holds(SIGNAL, slot))
                v[slot] += load_pair(original, place_at(SIGNAL, slot), this_line(), level);
    }
    if (this_line() < lines_of(pass)) {
        UNROLLED (int slot = 0; slot < slots_of(SIGNAL); slot++)
            if (holds(SIGNAL, slot))
                store_pair(picture, place_at(SIGNAL, slot), this_line(), v[slot], level, pass);
    }
}

#endif
