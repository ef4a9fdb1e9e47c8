# Turns a program's --help into its manual page. Needs `name`, `version`, `docdir` and `programs`.
function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

/^Usage: |^ +or: / {
    sub(/^[^:]*: */, "")
    synopsis = synopsis (synopsis ? ".br\n" : "") escaped($0) "\n"
    next
}

!summary {
    summary = $0
    sub(/[,.:]( .*)?$/, "", summary)
}

/^$/ { body = body ".PP\n"; next }

# An option or a command, and its meaning after a gap or on the lines below.
/^  [^ ]/ {
    term = substr($0, 3)
    meaning = match(term, /  +/) ? substr(term, RSTART + RLENGTH) : ""
    sub(/  .*/, "", term)
    body = body ".TP\n\\fB" escaped(term) "\\fR\n" (meaning ? escaped(meaning) "\n" : "")
    next
}

{
    sub(/^ +/, "")
    body = body escaped($0) "\n"
}

END {
    if (!summary) exit 1
    printf ".TH %s 1 \"\" \"Ceria %s\"\n.nh\n.ad l\n", escaped(toupper(name)), version
    printf ".SH NAME\n%s \\- %s\n", escaped(name), escaped(tolower(substr(summary, 1, 1)) substr(summary, 2))
    printf ".SH SYNOPSIS\n%s.SH DESCRIPTION\n%s", synopsis, body
    print ".SH EXIT STATUS\n0 for success, 1 for a failure and 2 for wrong usage.\n.SH SEE ALSO"
    count = split(programs, others)
    for (i = 1; i <= count; i++)
        if (others[i] != name) printf ".BR %s (1),\n", escaped(others[i])
    printf "and the manual in\n.IR \"%s\" .\n", escaped(docdir)
}
