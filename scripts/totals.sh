# shellcheck shell=sh
# Sourced by ./bootstrap and .ci/run.

# count_tests BUILD_DIR
# Prints how many tests passed and failed in the last `make check` there. A test program gives its own
# numbers in its log; one that does not counts as one test.
count_tests() {
    find "$1" -name '*.trs' | while read -r result; do
        cat "${result%.trs}.log" "$result"
    done | awk '
        /^[0-9]+ passed, [0-9]+ failed$/ { good = $1; bad = $3 }
        /^:global-test-result:/ {
            if ($2 == "PASS" && good == 0) good = 1
            if ($2 != "PASS" && $2 != "SKIP" && bad == 0) bad = 1
            passed += good; failed += bad; good = bad = 0
        }
        END { print passed + 0, failed + 0 }'
}
