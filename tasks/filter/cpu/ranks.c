/* Spawns the passes on several ranks.
 *
 * Each rank does passes 1 and 3 on its even share of the rows, so its spectrum has those rows of every block.
 * Pass 2 goes in rounds. In each, an exchange gives every rank the other ranks' rows of some blocks, and a
 * second takes them back. So the transposed spectrum never exists as a whole, and one round's bytes travel
 * while another's are transformed. */
#include "cpu_engine.h"
#include "filter/level.h"

enum {
    ROUND_BYTES =
        1 << 20, /* of one rank's blocks, or more: they should still be in a cache for the way back */
    MOST_ROUNDS = 16,
    FEWEST_ROUND_BLOCKS = 8, /* for a rank's workers to share */
};

DEFINE_PASS(forward, rows_forward, "FILTER_ROWS_FORWARD", BYTES(CERIA_INPUT, "picture", CERIA_OWN_SHARE),
            BYTES(CERIA_OUTPUT, "spectrum", 0), BYTES(CERIA_OUTPUT, "planes", 0));
DEFINE_PASS(columns, shared_columns, "FILTER_COLUMNS", BYTES(CERIA_OUTPUT, "blocks", 0),
            BYTES(CERIA_OUTPUT, "inbox", 0));
DEFINE_PASS(measure, shared_magnitudes, "SPECTRUM_MAGNITUDES", BYTES(CERIA_OUTPUT, "blocks", 0),
            BYTES(CERIA_OUTPUT, "inbox", 0), BYTES(CERIA_INPUT, "header", 0));
DEFINE_PASS(draw, rows_of_magnitudes, "SPECTRUM_ROWS", BYTES(CERIA_INPUT, "spectrum", 0),
            BYTES(CERIA_OUTPUT, "magnitudes", CERIA_OVERWRITES | CERIA_OWN_SHARE));

_Static_assert(LEVEL_GRID == 4, "one input for each row");
CERIA_TASK(find_level,
           (IN(uint8_t, tables), IN(uint8_t, a), IN(uint8_t, b), IN(uint8_t, c), IN(uint8_t, d),
            OUT(uint8_t, header), PARAM(size_t, channel)),
           {
               ((spectrum_header *)header)->level = estimate_level(&((const cpu_plan *)tables)->options,
                                                                   (const void *[]){a, b, c, d}, channel);
               return CERIA_OK;
           });

static size_t own_blocks(const cpu_filter *filter) {
    return divide_up(filter->blocks, filter->rank_count);
}

void ceria__plan_rounds(cpu_filter *filter, size_t *work_bytes) {
    const size_t column_bytes = filter->block_bytes * filter->rank_count;
    const size_t least = greatest(greatest(FEWEST_ROUND_BLOCKS, ROUND_BYTES / column_bytes),
                                  divide_up(own_blocks(filter), MOST_ROUNDS));
    filter->round_blocks = divide_up(own_blocks(filter), greatest(own_blocks(filter) / least, 1));
    for (size_t i = 0; i < INBOXES; i++) {
        const size_t blocks = i * filter->round_blocks < own_blocks(filter) ? filter->round_blocks : 0;
        filter->inboxes[i] = reserve_bytes(work_bytes, blocks * column_bytes);
    }
    /* Between processes the kernel copies page by page, so the buffer is made large enough to get huge ones.
     */
    enum { WORTH_IT = 128 << 10, HUGE_FROM = 1 << 20 };
    if (*work_bytes >= WORTH_IT)
        *work_bytes = greatest(*work_bytes, HUGE_FROM);
}

static ceria_view header_of(const cpu_filter *filter, size_t spectrum) {
    return ceria_slice(filter->spectra, spectrum * filter->spectrum_bytes, sizeof(spectrum_header));
}

typedef struct filter_round {
    size_t first_block, count; /* each rank in turn has so many of the blocks from that one on */
    ceria_view blocks, inbox;
} filter_round;

static filter_round round_of(const cpu_filter *filter, size_t spectrum, size_t number) {
    const size_t done = smaller(number * filter->round_blocks, own_blocks(filter));
    const size_t count = smaller(filter->round_blocks, own_blocks(filter) - done);
    const size_t column_bytes = filter->block_bytes * filter->rank_count;
    return (filter_round){
        done * filter->rank_count, count,
        ceria_slice(filter->spectra,
                    spectrum * filter->spectrum_bytes + sizeof(spectrum_header) + done * column_bytes,
                    count * column_bytes),
        ceria_slice(filter->inboxes[number % INBOXES], 0, count * column_bytes)};
}

static void exchange(const cpu_filter *filter, ceria_view from, ceria_view to) {
    if (from.row_bytes)
        ceria_spawn(filter->scheduler, &(ceria_job){.task = &ceria_exchange, .in = {from}, .out = {to}});
}

static void spawn_first_pass(const cpu_filter *filter, ceria_view in, size_t channel) {
    for (size_t spectrum = 0; spectrum < filter->together; spectrum++) {
        ceria_job level = {.task = &find_level, .out = {header_of(filter, spectrum)}};
        for (size_t i = 0; i < LEVEL_GRID; i++)
            level.in[1 + i] = ceria_tile(in, 0, level_line(i, in.rows), in.row_bytes, 1);
        spawn_pass(filter, level, channel + spectrum, 0);
    }
    spawn_pass(filter,
               (ceria_job){.task = task_for(filter, &forward_tasks),
                           .in[1] = in,
                           .out = {filter->spectra, filter->planes},
                           .range = {filter->batches}},
               channel, 0);
}

/* Pass 2 for one spectrum. `job` has the task, and any more inputs. */
static void spawn_rounds(const cpu_filter *filter, size_t spectrum, ceria_job job) {
    filter_round now = round_of(filter, spectrum, 0);
    exchange(filter, now.blocks, now.inbox);
    for (size_t number = 1; now.count; number++) {
        const filter_round next = round_of(filter, spectrum, number);
        exchange(filter, next.blocks, next.inbox);
        job.out[0] = now.blocks;
        job.out[1] = now.inbox;
        job.range[0] = now.count;
        spawn_pass(filter, job, 0, now.first_block);
        exchange(filter, now.inbox, now.blocks);
        now = next;
    }
}

void ceria__spawn_shared_filter(const cpu_filter *filter, ceria_view in, size_t channel) {
    spawn_first_pass(filter, in, channel);
    for (size_t spectrum = 0; spectrum < filter->together; spectrum++)
        spawn_rounds(filter, spectrum, (ceria_job){.task = task_for(filter, &columns_tasks)});
}

void ceria__spawn_shared_magnitudes(const cpu_filter *filter, ceria_view in, ceria_view magnitudes,
                                    size_t channel) {
    spawn_first_pass(filter, in, channel);
    spawn_rounds(filter, 0,
                 (ceria_job){.task = task_for(filter, &measure_tasks), .in[1] = header_of(filter, 0)});
    spawn_pass(filter,
               (ceria_job){.task = task_for(filter, &draw_tasks),
                           .in[1] = filter->spectra,
                           .out = {magnitudes},
                           .range = {filter->batches}},
               channel, 0);
}
