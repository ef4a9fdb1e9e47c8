# Reads lines of "contender figure" for one case, and prints its row, given name, threads, unit and goal.
# With `-v shortlist=1` it prints the contenders that are worth another round.

function median(who,    i, j, n, held, sorted) {
    n = count[who]
    for (i = 1; i <= n; i++) {
        held = figure[who, i]
        for (j = i; j > 1 && sorted[j - 1] > held; j--)
            sorted[j] = sorted[j - 1]
        sorted[j] = held
    }
    return (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2
}

function shown(value) {
    return value >= NEVER ? "never" : sprintf(value >= 100 ? "%.0f" : "%.3g", value)
}

# On one thread OpenMP runs a task where it is made, without queueing it.
function sets_ratio(who) {
    return who != "ceria" && !(threads == 1 && who ~ /openmp/ && name ~ /^(empty|metg)/)
}

BEGIN { NEVER = 1e30 }

{
    if (!count[$1]++)
        order[++contenders] = $1
    figure[$1, count[$1]] = $2 == "inf" ? NEVER : $2 + 0
}

END {
    for (i = 1; i <= contenders; i++) {
        who = order[i]
        value[who] = median(who)
        if (sets_ratio(who) && (best == "" || value[who] < value[best]))
            best = who
    }
    if (shortlist) {
        for (i = 1; i <= contenders; i++)
            if (!sets_ratio(order[i]) || value[order[i]] <= 2 * value[best])
                print order[i]
        exit
    }

    has_ours = "ceria" in value
    ratio = has_ours && best != "" && value["ceria"] > 0 ? value[best] / value["ceria"] : ""
    if (goal ~ /^</)
        verdict = !has_ours ? "-" : value["ceria"] <= substr(goal, 2) + 0 ? "met" : "MISSED"
    else
        verdict = ratio == "" ? "-" : ratio >= goal + 0 ? "met" : "MISSED"
    printf "%-27s %7d %-5s %8s %9s %-20s %6s %6s %s\n", name, threads, unit, has_ours ? shown(value["ceria"]) : "-",
        best == "" ? "-" : shown(value[best]), best, ratio == "" ? "-" : sprintf("%.2f", ratio), goal, verdict

    for (i = 1; i <= contenders; i++)
        if (order[i] != "ceria" && order[i] != best)
            others = others ", " order[i] " " shown(value[order[i]]) (sets_ratio(order[i]) ? "" : " (inline)")
    if (others != "")
        print "    also" substr(others, 2)
}
