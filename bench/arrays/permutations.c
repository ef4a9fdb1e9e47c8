/* Times random permutations against memcpy on the same threads, or against a copy kernel on a device. Prints
 * "element_bytes extents axes ceria_ms copy_ms gfortran_ms" for each, where 0 means not timed. */
#include "array_setting.h"
#include "drawn.h"

#include <omp.h>
#include <stdio.h>

/* From gfortran_peer.F90. */
void reshape_in_fortran(int element_bytes, int rank, const int64_t *shape, const int32_t *order,
                        const void *source, void *result);

typedef struct race {
    setting all;
    ceria_reshaper *plan;
    size_t bytes;
    char *source, *result;
    ceria_view source_view, result_view;
} race;

static void run_plan(const void *context) {
    const race *const job = context;
    ceria_error error;
    must(ceria_reshape_run(job->plan, job->source, NULL, job->result, &error), &error);
}

static void run_memcpy(const void *context) {
    const race *const job = context;
#pragma omp parallel
    {
        const size_t part = (size_t)omp_get_thread_num(), parts = (size_t)omp_get_num_threads();
        const size_t begin = job->bytes * part / parts, end = job->bytes * (part + 1) / parts;
        memcpy(job->result + begin, job->source + begin, end - begin);
    }
}

static void spawn_plan(const void *context) {
    const race *const job = context;
    ceria_error error;
    must(ceria_reshape_spawn(job->plan, job->source_view, (ceria_view){0}, job->result_view, &error), &error);
    wait_for_all(job->all.scheduler);
}

CERIA_KERNEL(copy_words, (IN(uint64_t, from), OUT(uint64_t, to, OVERWRITES)), { to[x] = from[x]; });

static void spawn_copy(const void *context) {
    const race *const job = context;
    ceria_spawn(job->all.scheduler, &(ceria_job){.task = &copy_words,
                                                 .in = {job->source_view},
                                                 .out = {job->result_view},
                                                 .range = {job->bytes / 8}});
    wait_for_all(job->all.scheduler);
}

/* Also checks Ceria's result against Fortran's. */
static double time_fortran(const race *job, const ceria_permute_options *options, char *spare) {
    int64_t shape[CERIA_MAX_AXES];
    int32_t order[CERIA_MAX_AXES];
    for (size_t i = 0; i < options->source.rank; i++) {
        shape[i] = options->source.extent[options->axes[i]];
        order[options->axes[i]] = (int32_t)i + 1;
    }
    const double start = omp_get_wtime();
    reshape_in_fortran((int)options->source.element_bytes, (int)options->source.rank, shape, order,
                       job->source, spare);
    const double milliseconds = 1e3 * (omp_get_wtime() - start);
    run_plan(job);
    if (memcmp(job->result, spare, job->bytes) != 0)
        errx(1, "Ceria's result is not gfortran's");
    return milliseconds;
}

static void time_case(race *job, const ceria_permute_options *options, char *spare) {
    ceria_scheduler *const scheduler = job->all.scheduler;
    const bool is_host = job->all.device.is_host;
    ceria_error error;
    job->bytes = bytes_of(&options->source);
    job->plan = ceria_permute_plan(scheduler, options, &error);
    must(job->plan ? CERIA_OK : error.status, &error);
    job->source_view = is_host ? (ceria_view){0} : buffer_with(scheduler, job->source, job->bytes);
    job->result_view = is_host ? (ceria_view){0} : ceria_alloc(scheduler, job->bytes);
    contender both[] = {
        {.run = is_host ? run_plan : spawn_plan, .context = job},
        {.run = is_host ? run_memcpy : spawn_copy, .context = job, .openmp_threads = job->all.threads}};
    time_contenders(both, 2, job->all.how);

    printf("%d", (int)options->source.element_bytes);
    for (size_t i = 0; i < options->source.rank; i++)
        printf("%c%lld", i ? 'x' : ' ', (long long)options->source.extent[i]);
    for (size_t i = 0; i < options->source.rank; i++)
        printf("%c%d", i ? ',' : ' ', (int)options->axes[i]);
    printf(" %g %g %g\n", both[0].milliseconds, both[1].milliseconds,
           spare ? time_fortran(job, options, spare) : 0);
    ceria_free(scheduler, job->source_view);
    ceria_free(scheduler, job->result_view);
    ceria_reshape_free(job->plan);
}

/* Plain malloc, as most programs' arrays are, unless HUGE_PAGES is set. */
static char *random_bytes(size_t bytes) {
    char *const memory = getenv("HUGE_PAGES") ? allocate_huge(bytes) : malloc(bytes);
    if (!memory)
        errx(1, "no memory for %zu bytes", bytes);
    uint64_t state = (uintptr_t)memory;
    for (size_t i = 0; i + 8 <= bytes; i += 8)
        memcpy(memory + i, &(uint64_t){random_bits(&state)}, 8);
    return memory;
}

int main(int argc, char **argv) {
    if (argc != 6)
        errx(2, "Usage: permutations SEED BYTES FIRST END WITH_GFORTRAN");
    const size_t seed = strtoull(argv[1], NULL, 10), bytes = strtoull(argv[2], NULL, 10),
                 room = 2 * bytes + 4096;
    race job = {.all = read_setting(), .source = random_bytes(room), .result = random_bytes(room)};
    char *const spare = argv[5][0] == '1' ? random_bytes(room) : NULL;
    for (size_t i = strtoull(argv[3], NULL, 10); i < strtoull(argv[4], NULL, 10); i++) {
        const ceria_permute_options options = draw_permutation(seed, i, bytes);
        if (bytes_of(&options.source) > room)
            errx(2, "%zu bytes are too few for %d axes", bytes, (int)options.source.rank);
        time_case(&job, &options, spare);
    }
    ceria_close(job.all.scheduler);
    free(job.source);
    free(job.result);
    free(spare);
}
