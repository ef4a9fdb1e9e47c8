/* Times a feature of a clip of floats, and prints the median and the least in milliseconds.
 *
 * On the CPU a run goes from memory to memory. On a device the clip and the features stay there. */
#include <ceria/speech.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { DEVICE = 1, THREADS, SECONDS, FEATURE, OPTIONS, MOST_RUNS = 100000, HUGE_PAGE = 2 << 20 };

static ceria_error error;

static void need(bool is_met) {
    if (is_met)
        return;
    fprintf(stderr, "on_ceria: %s\n", error.status ? error.message : "reading or writing failed");
    exit(EXIT_FAILURE);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* In huge pages, as NumPy's arrays are. */
static float *allocate(size_t count) {
    const size_t bytes = (count * sizeof(float) / HUGE_PAGE + 1) * HUGE_PAGE;
    float *const memory = aligned_alloc(HUGE_PAGE, bytes);
    need(memory);
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static ceria_speech_options read_options(int argc, char **argv) {
    ceria_feature feature = 0;
    while (ceria_feature_name(feature) && strcmp(ceria_feature_name(feature), argv[FEATURE]) != 0)
        feature++;
    ceria_speech_options options = ceria_speech_preset(feature);
    for (int i = OPTIONS; i + 1 < argc; i += 2)
        need(ceria_speech_set(&options, argv[i], argv[i + 1], &error) == CERIA_OK);
    return options;
}

int main(int argc, char **argv) {
    if (argc < OPTIONS) {
        fputs("Usage: on_ceria DEVICE THREADS SECONDS FEATURE [OPTION VALUE]... <SAMPLES >FEATURES\n",
              stderr);
        return 2;
    }
    need(fseek(stdin, 0, SEEK_END) == 0);
    const size_t count = (size_t)ftell(stdin) / sizeof(float);
    float *const samples = allocate(count);
    need(fseek(stdin, 0, SEEK_SET) == 0 && fread(samples, sizeof *samples, count, stdin) == count);

    const ceria_speech_options options = read_options(argc, argv);
    ceria_scheduler *const s = ceria_open(
        &(ceria_options){.workers = (unsigned)strtoul(argv[THREADS], NULL, 10), .device = argv[DEVICE]},
        &error);
    ceria_speech *const plan = s ? ceria_speech_plan(s, &options, &error) : NULL;
    need(plan);
    const size_t values = ceria_speech_frames(plan, count) * ceria_speech_width(plan);
    const bool on_cpu = strcmp(argv[DEVICE], "cpu") == 0;
    const ceria_view in = ceria_wrap_const(s, samples, count * sizeof *samples);
    const ceria_view out = ceria_alloc(s, on_cpu ? 0 : values * sizeof(float));
    float *features = on_cpu ? allocate(values) : NULL;

    static double times[MOST_RUNS];
    size_t runs = 0;
    for (double total = 0; runs < MOST_RUNS && (runs < 4 || total < strtod(argv[SECONDS], NULL)); runs++) {
        const double start = now();
        need(on_cpu ? ceria_speech_run(plan, samples, count, features, &error) == CERIA_OK
                    : !ceria_speech_spawn(plan, in, out, &error) && !ceria_wait_all(s, &error));
        times[runs] = now() - start;
        total += runs ? times[runs] : 0; /* the first is a warm-up */
    }
    qsort(times + 1, --runs, sizeof *times, compare);
    fprintf(stderr, "%.5f %.5f\n", 1e3 * times[1 + runs / 2], 1e3 * times[1]);
    const float *const result = on_cpu ? features : ceria_acquire(s, out, &error);
    need(result && fwrite(result, sizeof *result, values, stdout) == values && fflush(stdout) == 0);
    ceria_speech_free(plan);
    ceria_close(s);
    free(features);
    free(samples);
}
