/* Usage: accumulate ceria|openmp [PART_OF_A_NAME] */
#include "race.h"

#include "scheduler/measure.h"

#include <stdio.h>
#include <string.h>

enum { THREADS = 2, MOST_WRAPS = 16 };

ceria_scheduler *s;
static bool is_ceria;
static const char *wanted;
static struct {
    const void *memory;
    ceria_view view;
} wraps[MOST_WRAPS];

ceria_view wrap(const void *memory, size_t bytes) {
    size_t i = 0;
    while (wraps[i].memory && wraps[i].memory != memory)
        i++;
    if (!wraps[i].memory)
        wraps[i].view = ceria_wrap(s, (void *)memory, bytes);
    wraps[i].memory = memory;
    return wraps[i].view;
}

void wait_all(void) {
    ceria_error error;
    if (ceria_wait_all(s, &error) != CERIA_OK)
        give_up(error.message);
}

double fraction_of(uint64_t seed) {
    for (int round = 0; round < 3; round++)
        seed = (seed ^ seed >> 29) * 0x9e3779b97f4a7c15U + 1;
    return (double)(seed >> 11) * 0x1p-53;
}

void run_race(const race *entry) {
    if (!strstr(entry->name, wanted))
        return;
    ceria_error error;
    if (is_ceria && !(s = ceria_open(&(ceria_options){.workers = THREADS}, &error)))
        give_up(error.message);
    const double seconds = median_seconds(is_ceria ? entry->with_ceria : entry->with_openmp, entry->reset);
    ceria_close(s);
    memset(wraps, 0, sizeof wraps);
    if (!entry->is_right())
        give_up("a result is wrong");
    printf("%s %.4f\n", entry->name, 1e3 * seconds);
}

int main(int argc, char **argv) {
    is_ceria = argc > 1 && strcmp(argv[1], "ceria") == 0;
    wanted = argc > 2 ? argv[2] : "";
    race_totals();
    race_histograms();
    race_gradients();
    race_gather();
    race_forces();
    return 0;
}
