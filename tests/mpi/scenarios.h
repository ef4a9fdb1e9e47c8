/* Tests that run on the ranks. Check cannot, since it forks and goes on after a failure, so launches.c starts
 * these under mpirun. */
#ifndef TESTS_MPI_SCENARIOS_H
#define TESTS_MPI_SCENARIOS_H

#include <ceria/mpi.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The first ranks of the world, on which the present scenario runs. */
extern MPI_Comm team;
extern size_t rank, rank_count;

/* Says why, and ends all ranks. */
_Noreturn void give_up(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define expect_that(condition, ...) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, __VA_ARGS__))
#define expect(condition) expect_that(condition, "%s", #condition)
#define expect_count(actual, wanted)                                                                         \
    expect_that((size_t)(actual) == (size_t)(wanted), "%s is %zu, not %zu", #actual, (size_t)(actual),       \
                (size_t)(wanted))

/* What the calls in these leave their error in. */
extern ceria_error error;
#define expect_ok(call) expect_that((call) == CERIA_OK, "%s: %s", #call, error.message)
#define expect_failure(call, status, words) check_failure(__FILE__, __LINE__, call, status, words)
void check_failure(const char *file, int line, ceria_status actual, ceria_status wanted, const char *words);

ceria_scheduler *open_team(ceria_options options);

/* What MPI seems to do: to have only so many tags, unless that is 0, and to fail each send. */
extern int tag_count;
extern bool sends_fail;

/* Rank 1 loses MPI by a send that fails, or else for want of memory. It exits with a status of 3. */
_Noreturn void lose_a_rank(bool by_sending);

/* Between a matrix and memory that has all of its rows, packed: each rank copies or compares its own. */
void fill_share(ceria_scheduler *s, ceria_view matrix, const void *all);
void fetch_share(ceria_scheduler *s, ceria_view matrix, void *all);

typedef struct scenario {
    const char *name;
    void (*run)(void);
    size_t fewest_ranks;
} scenario;

#define SCENARIO(function, fewest)                                                                           \
    { #function, function, fewest }

/* Each ends with zeros. */
extern const scenario model_scenarios[], program_scenarios[], fault_scenarios[], traffic_scenarios[],
    library_scenarios[], shortage_scenarios[], volume_scenarios[], large_scenarios[];

#endif
