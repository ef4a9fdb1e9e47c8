# Prints random cases for `seed`: 16 signals and 16 pictures. Sizes are even on a logarithmic scale.
function fraction() {
    seed = seed * 48271 % 2147483647 # its own generator, since each awk has another
    return seed / 2147483647
}

function between(least, most) {
    return int(least * (most / least) ^ fraction())
}

function sometimes(word) {
    return fraction() < 0.5 ? word : ""
}

BEGIN {
    seed = seed % 2147483646 + 1
    for (i = 0; i < 3; i++) fraction()
    for (i = 0; i < 16; i++) {
        taps = between(7, 4096)
        print "random-signals/" between(taps > 256 ? taps : 256, 2 ^ 20) "," taps sometimes(":symmetric")
    }
    for (i = 0; i < 16; i++) {
        is_8_bit = i % 4 == 3
        side = 2 * between(1, is_8_bit ? 8 : 32) + 1
        name = between(128, 2000) "x" between(128, 2000) "," side "x" side sometimes(":separable:symmetric")
        print "random-pictures/" name (is_8_bit ? sometimes(":rgb") ":u8" : "")
    }
}
