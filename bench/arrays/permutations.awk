# Reads "element_bytes extents axes ceria_ms copy_ms gfortran_ms [numpy_ms]". A time of 0 was not taken.
function time_of(ms) { return ms > 0 ? sprintf("%.1f", ms) : "-" }
function mean_share(sum) { return sum ? sprintf("%.1f%%", 100 * exp(sum / NR)) : "-" }
BEGIN {
    row = "%5s %-22s %-12s %9s %8s %8s %9s %8s %9s\n"
    printf row, "bytes", "extents", "axes", "Ceria ms", "copy ms", "of copy", "gfortran", "NumPy", "x best"
}
{
    share = $5 / $4
    best = $7 > 0 && ($7 < $6 || $6 == 0) ? $7 : $6
    printf row, $1, $2, $3, time_of($4), time_of($5), sprintf("%.0f%%", 100 * share), time_of($6), time_of($7),
        time_of(best / $4)
    ours += log(share)
    if ($6 > 0) fortran += log($5 / $6)
    if ($7 > 0) numpy += log($5 / $7)
    if (NR == 1 || share < lowest) lowest = share
}
END {
    if (!NR) exit 1
    printf "Of the copy's speed, geometric mean: Ceria %s (lowest %.0f%%), gfortran %s, NumPy %s\n",
        mean_share(ours), 100 * lowest, mean_share(fortran), mean_share(numpy)
}
