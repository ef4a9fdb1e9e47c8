/* Finding one's way in lines that lie in global memory. */

/* For kernels with one item for each of `length` places in each line, where a line takes whole groups.
 * Gives the item's place, which may lie past the end, and its line. */
INLINE uint2 place_and_line(uint length) {
    const uint size = get_local_size(0), group = get_group_id(0), groups = (length + size - 1) / size;
    return (uint2)(group % groups * size + (uint)get_local_id(0), group / groups);
}

/* Where a long transform of `size` points keeps a bin. `order` is that of device_fft. */
INLINE uint place_of(uint bin, uint size, ulong order) {
    uint place = 0;
    for (; order; order /= 32) {
        const uint radix = order % 32;
        size /= radix;
        place += bin % radix * size;
        bin /= radix;
    }
    return place + bin;
}

/* Where it keeps a bin and its mirror. */
INLINE uint2 places_of_pair(uint bin, uint size, ulong order) {
    return (uint2)(place_of(bin, size, order), place_of(mirror_of(bin, size), size, order));
}
