# Prints 50 random cases for `seed`: lines of 2^4 to 2^13 points, and arrays, batches and lines of up to 2^22.
# Half have only factors that libraries favour.
function fraction() {
    seed = seed * 48271 % 2147483647 # its own generator, since each awk has another
    return seed / 2147483647
}

function is_smooth(n, factor) {
    for (factor = 2; factor <= 7; factor++)
        while (n % factor == 0) n /= factor
    return n == 1
}

BEGIN {
    seed = seed % 2147483646 + 1
    for (i = 0; i < 3; i++) fraction()
    split("c2c c2c r2c c2r", kinds)
    split("lines arrays lines batches long arrays lines batches arrays lines", groups)
    for (i = 0; i < 50; i++) {
        group = groups[1 + i % 10]
        axes = group == "batches" ? 2 : group == "arrays" ? 2 + int(2 * fraction()) : 1
        bits = group == "lines" ? 4 + 9 * fraction() : group == "long" ? 13 + 9 * fraction() : 10 + 12 * fraction()
        wants_smooth = fraction() < 0.5
        name = kinds[1 + int(4 * fraction())] ":"
        for (; axes > 0; axes--) {
            share = axes == 1 ? bits : bits / axes * (0.7 + 0.6 * fraction())
            bits -= share
            for (n = int(2 ^ share); wants_smooth && !is_smooth(n);) n++
            name = name n (axes == 1 ? "" : group == "batches" ? "," : "x")
        }
        print "random-" group "/" name
    }
}
