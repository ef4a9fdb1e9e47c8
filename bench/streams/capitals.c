/* Usage: capitals [ITEM_BYTES]
 * A pipeline from standard input to standard output, whose jobs are as light as can be. */
#include <ceria/stream.h>
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

CERIA_KERNEL(shout, (IN(char, in, OWN_ELEMENT), OUT(char, out, OWN_ELEMENT)),
             { out[x] = (char)(in[x] >= 'a' && in[x] <= 'z' ? in[x] - 32 : in[x]); });

static ceria_status compute(ceria_scheduler *s, ceria_item *item, void *data, ceria_error *error) {
    (void)data, (void)error;
    ceria_spawn(s, &(ceria_job){&shout, .in = {item->in}, .out = {item->out}, .range = {item->in_bytes}});
    item->out_bytes = item->in_bytes;
    return CERIA_OK;
}

int main(int argc, char **argv) {
    const ceria_pipeline_options options = {
        .source = {.descriptor = STDIN_FILENO, .bytes = argc > 1 ? strtoul(argv[1], NULL, 10) : 0},
        .sink = {.descriptor = STDOUT_FILENO},
        .compute = compute};
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(NULL, &error);
    if (!scheduler || ceria_run_pipeline(scheduler, &options, &error) != CERIA_OK)
        errx(1, "%s", error.message);
    ceria_close(scheduler);
}
