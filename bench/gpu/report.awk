# Reads the answers that job.h describes, the peers' first, and fails if a peer's result is not Ceria's.
function check(theirs) {
    # A pixel in a thousand may be rounded the other way.
    if (theirs - $6 < 0.005 && $6 - theirs < 0.005) return
    printf "  THE RESULTS DIFFER"
    failures++
}
BEGIN { printf "%-9s %-18s %-19s %9s %9s %6s %8s\n", "", "shape", "", "Ceria us", "peer us", "ratio", "first ms" }
{ name = $1 " " $2 " " $3 }
FILENAME ~ /cuda/ { cuda[name] = $4; cuda_result[name] = $6; next }
FILENAME ~ /torch/ { torch[name] = $4; torch_result[name] = $6; next }
{
    printf "%-9s %-18s %-19s %9.1f %9.1f %6.2f %8d", $1, $2, $3, $4, cuda[name], cuda[name] / $4, $5
    is_copy = $1 == "permute" || $1 == "wavelet"
    printf "  %s", is_copy ? "a copy" : $1 == "reduce" ? "CUB" : "cuFFT"
    if (name in torch) {
        printf "; PyTorch %.1f us, ratio %.2f", torch[name], torch[name] / $4
        check(torch_result[name])
    }
    # These peers do the same amount of work or less, but for another result.
    if (!is_copy && $1 != "c2r" && $3 !~ /mirror|variance|double/) check(cuda_result[name])
    print ""
}
END { exit failures > 0 }
