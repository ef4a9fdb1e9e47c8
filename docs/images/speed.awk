# Draws the README's table of ratios: awk -f docs/images/speed.awk README.md >docs/images/speed.svg
function place(ratio) { return 480 + 62 * log(ratio / 0.25) / log(2) }

BEGIN { FS = " *[|] *" }

/docs\/speed\.md#/ && /^[|]/ {
    label = $2
    gsub(/\]\([^)]*\)|[[`]/, "", label)
    gsub(/[*`]/, "")
    split($4, range, " to ")
    y = 20 + 26 * ++rows
    bars = bars sprintf("<text x='470' y='%d' text-anchor='end'>%s <tspan fill='#777'>/ %s</tspan></text>\n", y + 4, label, $3)
    bars = bars sprintf("<path d='M%d %dH%d' stroke='#2b6cb0' stroke-width='12' stroke-linecap='round'/>\n", place(range[1]), y, place(range[2]))
    bars = bars sprintf("<text x='%d' y='%d'>%s</text>\n", place(range[2]) + 12, y + 4, $4)
}

END {
    printf "<svg xmlns='http://www.w3.org/2000/svg' width='1130' height='%d' font-family='sans-serif' font-size='12'>\n", y + 24
    print "<rect width='100%' height='100%' fill='white'/>"
    for (ratio = 0.25; ratio <= 128; ratio *= 2) {
        printf "<path d='M%d 28V%d' stroke='%s'/>\n", place(ratio), y + 14, ratio == 1 ? "#333" : "#ddd"
        printf "<text x='%d' y='20' text-anchor='middle'>%gx</text>\n", place(ratio), ratio
    }
    printf "%s</svg>\n", bars
}
