# Reads "peer group case ceria_ms peer_ms plan_ms", and shows each case's run with the lowest ratio.
# Two more numbers are the relative errors of Ceria and of FFTW, in units of epsilon.
{
    if (!($2 in case_count)) groups[++group_count] = $2
    if (!(($2, $3) in ratio)) cases[$2, ++case_count[$2]] = $3
    if (!(($2, $3) in ratio) || $5 / $4 < ratio[$2, $3]) {
        ratio[$2, $3] = $5 / $4
        line[$2, $3] = sprintf("%9.4g %9.4g %-14s %6.2f %8.3f", $4, $5, $1, $5 / $4, $6)
    }
    if (NF > 6) {
        too_large = $7 > 2 * $8 && $7 > 3
        failures += too_large
        errors[$2, $3] = sprintf(" %6.2f %6.2f%s", $7, $8, too_large ? " TOO LARGE" : "")
        error_titles = "  error   FFTW"
    }
    if (length($2) > group_width) group_width = length($2)
    if (length($3) > case_width) case_width = length($3)
}
END {
    names = "%-" (group_width + 1) "s %-" (case_width > 14 ? case_width : 14) "s "
    printf names "%9s %9s %-14s %6s %8s%s\n", "", "case", "Ceria ms", "best peer", "", "ratio", "plan ms", error_titles
    for (i = 1; i <= group_count; i++) {
        group = groups[i]
        sum = 0
        for (j = 1; j <= case_count[group]; j++) {
            name = cases[group, j]
            printf names "%s%s\n", group, name, line[group, name], errors[group, name]
            sum += log(ratio[group, name])
            if (j == 1 || ratio[group, name] < lowest) lowest = ratio[group, name]
        }
        printf names "%41.2f, lowest %.2f\n", group, "geometric mean", exp(sum / case_count[group]), lowest
    }
    exit failures > 0
}
