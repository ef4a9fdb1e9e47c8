# Prints 16 random DCTs for `seed`, of 2^8 to 2^22 points. Half have only factors that libraries favour.
function fraction() {
    seed = seed * 48271 % 2147483647 # its own generator, since each awk has another
    return seed / 2147483647
}

function side(bits, n, rest, factor) {
    for (n = int(2 ^ bits); wants_smooth; n++) {
        rest = n
        for (factor = 2; factor <= 7; factor++)
            while (rest % factor == 0) rest /= factor
        if (rest == 1) break
    }
    return n
}

BEGIN {
    seed = seed % 2147483646 + 1
    for (i = 0; i < 3; i++) fraction()
    for (i = 0; i < 16; i++) {
        wants_smooth = fraction() < 0.5
        name = "random/dct" (fraction() < 0.5 ? 2 : 3) ":"
        bits = 3 + 8 * fraction()
        if (i % 4 == 3) print name side(bits + 1) "," int(2 ^ (8 * fraction()))
        else print name side(bits) "x" side(bits + 2 * fraction() - 1) (bits < 6 ? "," int(2 ^ (16 - 2 * bits)) : "")
    }
}
