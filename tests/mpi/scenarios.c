/* Usage: scenarios [large | funneled | cut-off | starved | NAME]
 * Runs the scenarios on the first rank of the world, then on the first two, and so on. */
#include "scenarios.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

MPI_Comm team;
size_t rank, rank_count;
ceria_error error;
static const char *present = "the start";

void give_up(const char *file, int line, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: %s, on rank %zu of %zu: %s\n", file, line, present, rank, rank_count, text);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

void check_failure(const char *file, int line, ceria_status actual, ceria_status wanted, const char *words) {
    if (actual != wanted || !strstr(error.message, words))
        give_up(file, line, "got status %d and \"%s\", not %d and \"%s\"", actual,
                actual ? error.message : "", wanted, words);
}

ceria_scheduler *open_team(ceria_options options) {
    ceria_scheduler *const s = ceria_mpi_open(team, &options, &error);
    expect_that(s, "%s", error.message);
    return s;
}

static void copy_share(ceria_scheduler *s, ceria_view matrix, char *all, bool fills) {
    char *const share = ceria_acquire(s, matrix, &error);
    expect_that(share, "%s", error.message);
    const size_t top = ceria_own_rows(matrix, 0).first;
    for (ceria_rows own = {0, 0}; (own = ceria_own_rows(matrix, own.first + own.count)).count;)
        for (size_t y = own.first; y < own.first + own.count; y++) {
            char *const mine = share + (y - top) * matrix.pitch, *const packed = all + y * matrix.row_bytes;
            memcpy(fills ? mine : packed, fills ? packed : mine, matrix.row_bytes);
        }
}

void fill_share(ceria_scheduler *s, ceria_view matrix, const void *all) {
    copy_share(s, matrix, (char *)all, true);
}

void fetch_share(ceria_scheduler *s, ceria_view matrix, void *all) {
    copy_share(s, matrix, all, false);
}

/* With more ranks than cores, Open MPI yields after each poll that finds nothing. On a busy machine that
 * gives a stranger a whole time slice, and the scenarios take many times as long. A sleeper gets its core
 * back sooner. */
__attribute__((visibility("default"))) int sched_yield(void) {
    return usleep(1);
}

/* The ranks that sit a scenario out must not spin, as they would in MPI_Barrier. */
static void meet(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int has_met = 0; MPI_Test(&request, &has_met, MPI_STATUS_IGNORE) == MPI_SUCCESS && !has_met;)
        usleep(2000);
}

static size_t run_list(const scenario *list, const char *only) {
    size_t count = 0;
    for (; list->name; list++)
        if (rank_count >= list->fewest_ranks && (!only || strcmp(only, list->name) == 0)) {
            present = list->name;
            const double start = MPI_Wtime();
            list->run();
            if (rank == 0 && getenv("VERBOSE"))
                fprintf(stderr, "%zu ranks, %5.2f s: %s\n", rank_count, MPI_Wtime() - start, present);
            count++;
        }
    return count;
}

static size_t run_on_first(int size, const char *choice) {
    static const scenario *const lists[] = {model_scenarios,   program_scenarios, fault_scenarios,
                                            traffic_scenarios, library_scenarios, shortage_scenarios,
                                            volume_scenarios};
    MPI_Comm_split(MPI_COMM_WORLD, (int)rank < size ? 0 : MPI_UNDEFINED, 0, &team);
    rank_count = (size_t)size;
    size_t count = 0;
    if (team != MPI_COMM_NULL) {
        if (choice && strcmp(choice, "large") == 0)
            count = run_list(large_scenarios, NULL);
        for (size_t i = 0; i < COUNT(lists); i++)
            count += run_list(lists[i], choice);
        MPI_Comm_free(&team);
    }
    meet();
    return count;
}

int main(int argc, char **argv) {
    if (argc > 1 && (strcmp(argv[1], "cut-off") == 0 || strcmp(argv[1], "starved") == 0))
        lose_a_rank(strcmp(argv[1], "cut-off") == 0);
    const bool is_funneled = argc > 1 && strcmp(argv[1], "funneled") == 0;
    int level, world_rank, world_size;
    MPI_Init_thread(&argc, &argv, is_funneled ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    rank = (size_t)world_rank;
    if (is_funneled) {
        expect(!ceria_mpi_open(MPI_COMM_WORLD, NULL, &error));
        expect_failure(error.status, CERIA_INVALID, "MPI_THREAD_MULTIPLE, not MPI_THREAD_FUNNELED");
    }
    size_t count = is_funneled;
    for (int size = 1; size <= world_size && !is_funneled; size++)
        count += run_on_first(size, argv[1]);
    /* Rank 0 ends MPI with a scheduler open, on which the others wait. */
    team = MPI_COMM_WORLD;
    ceria_scheduler *const last = is_funneled ? NULL : open_team((ceria_options){0});
    if (last && rank > 0)
        expect_failure(ceria_wait_all(last, &error), CERIA_INVALID, "different programs");
    MPI_Finalize();
    if (last)
        expect_failure(ceria_wait_all(last, &error), CERIA_INVALID, "MPI has been finalized");
    ceria_close(last);
    if (rank == 0)
        printf("%zu scenarios\n", count);
    return rank == 0 && !count;
}
