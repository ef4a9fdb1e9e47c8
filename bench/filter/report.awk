# Reads "peer size shape ceria_ms peer_ms plan_ms", and shows each case's run with the lowest ratio.
{
    if (!($3 in seen)) shapes[++shape_count] = $3
    if (!($2 in seen)) sizes[++size_count] = $2
    seen[$2] = seen[$3] = 1
    if (!(($2, $3) in ratio) || $5 / $4 < ratio[$2, $3]) {
        ratio[$2, $3] = $5 / $4
        line[$2, $3] = sprintf("%9.3f %9.3f %-14s %6.2f %8.3f", $4, $5, $1, $5 / $4, $6)
    }
}
END {
    printf "%-12s %-12s %9s %9s %-14s %6s %8s\n", "shape", "size", "Ceria ms", "best peer", "", "ratio", "plan ms"
    for (i = 1; i <= shape_count; i++) {
        sum = 0
        for (j = 1; j <= size_count; j++) {
            printf "%-12s %-12s %s\n", shapes[i], sizes[j], line[sizes[j], shapes[i]]
            sum += log(ratio[sizes[j], shapes[i]])
        }
        printf "%-12s %-47s %6.2f\n", shapes[i], "geometric mean", exp(sum / size_count)
    }
}
