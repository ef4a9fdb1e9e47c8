# Prints 30 random cases for `seed`, of 2^8 to 2^22 points. Half have only factors that libraries favour.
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
    for (i = 0; i < 30; i++) {
        form = i % 4 # one line, two axes, three axes, a batch of lines
        axes = form == 3 ? 2 : form + 1
        bits = form == 0 ? 8 + 14 * fraction() : 12 + 10 * fraction()
        wants_smooth = fraction() < 0.5
        name = kinds[1 + int(4 * fraction())] ":"
        for (; axes > 0; axes--) {
            share = axes == 1 ? bits : bits / axes * (0.7 + 0.6 * fraction())
            bits -= share
            for (n = int(2 ^ share); wants_smooth && !is_smooth(n);) n++
            name = name n (axes == 1 ? "" : form == 3 ? "," : "x")
        }
        print "random/" name
    }
}
