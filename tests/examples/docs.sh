#!/bin/sh
# Builds and runs each complete program in README.md and docs/: a `c` block that has a main(). It must exit
# with 0 and, if an `output` block comes next, print exactly that. `make check` gives the commands.
# MANUAL may name another folder with a README.md and docs/.
set -eu
manual=${MANUAL:-${srcdir:?}}
work=$PWD/tests/examples/docs.programs
rm -rf "$work"
mkdir -p "$work"

awk -v work="$work" '
    /^```/ && language == "" {
        language = /^```c$/ ? "c" : /^```output$/ && program != "" ? "output" : "other"
        if (language != "output") program = ""
        text = ""; start = FNR
        next
    }
    /^```/ {
        if (language == "c" && text ~ /int main\(/) {
            page = FILENAME; sub(/.*\//, "", page)
            program = work "/" page "-" start
            printf "#line %d \"%s\"\n%s", start + 1, page, text >(program ".c")
        } else if (language == "output") {
            printf "%s", text >(program ".expected"); program = ""
        }
        language = ""
    }
    { text = text $0 "\n" }
' "$manual/README.md" "$manual"/docs/*.md

# shellcheck disable=SC2086 # each holds several words
check_program() {
    ${DOCS_LINK:?} -o "$1" "$1.c" $mpi ${DOCS_LIBS:?} && (cd "$work" && ${mpi:+"$mpirun" shm 3} "$1" </dev/null >"$1.out") &&
        { [ ! -f "$1.expected" ] || diff "$1.expected" "$1.out"; }
}

passed=0 failed=0 mpirun=$(cd "${srcdir:?}" && pwd)/scripts/mpirun.sh
for source in "$work"/*.c; do
    mpi=
    if grep -q '<ceria/mpi.h>' "$source"; then
        mpi=${DOCS_MPI-}
        [ -n "$mpi" ] || continue
    fi
    if check_program "${source%.c}"; then
        passed=$((passed + 1))
    else
        echo "failed: the program at ${source##*/}"
        failed=$((failed + 1))
    fi
done
echo "$passed passed, $failed failed"
[ $failed -eq 0 ]
