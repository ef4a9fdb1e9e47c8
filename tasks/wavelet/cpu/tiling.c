/* Cuts a level into tiles, and spawns them. */
#include "tiles.h"

#include "arguments.h"
#include "fft/isa.h"
#include "sizes.h"

#define DECLARE_CODE(name, lanes) extern const wavelet_code ceria__wavelet_code_##name##_4;
#define CODE_ENTRY(name, lanes) &ceria__wavelet_code_##name##_4,
INSTRUCTION_SETS(DECLARE_CODE)

const wavelet_code *ceria__wavelet_code(size_t isa) {
    static const wavelet_code *const code[] = {INSTRUCTION_SETS(CODE_ENTRY)};
    return code[isa];
}

static ceria_status run_in_memory(const ceria_call *call) {
    const tiled_level *const level = call->params;
    return ceria__wavelet_code(level->isa)->tiles[level->direction](call, level->arrays);
}

static ceria_status run_on_views(const ceria_call *call) {
    const tiled_level *const level = call->params;
    const ceria_span *const fine = level->direction == FORWARD ? call->in : call->out;
    const ceria_span *const coarse = level->direction == FORWARD ? call->out : call->in;
    return ceria__wavelet_code(level->isa)
        ->tiles[level->direction](call, (void *[]){fine->data, coarse[0].data, coarse[1].data});
}

static const ceria_arg forward_args[] = {BYTES(CERIA_INPUT, "fine", 0),
                                         BYTES(CERIA_OUTPUT, "low", CERIA_OVERWRITES),
                                         BYTES(CERIA_OUTPUT, "subbands", CERIA_OVERWRITES)};
static const ceria_arg inverse_args[] = {BYTES(CERIA_INPUT, "low", 0), BYTES(CERIA_INPUT, "subbands", 0),
                                         BYTES(CERIA_OUTPUT, "fine", CERIA_OVERWRITES)};
static const ceria_task tasks[DIRECTIONS] = {
    {"wavelet_forward", forward_args, 3, sizeof(tiled_level), .run = run_on_views},
    {"wavelet_inverse", inverse_args, 3, sizeof(tiled_level), .run = run_on_views},
};
static const ceria_task tasks_in_memory[DIRECTIONS] = {
    {"wavelet_forward", .params_size = sizeof(tiled_level), .run = run_in_memory},
    {"wavelet_inverse", .params_size = sizeof(tiled_level), .run = run_in_memory},
};

enum { LARGE_BYTES = 8 << 20, COLUMN_UNIT = 32, FEWEST_SAMPLES = 1 << 13 };

/* The most positions in a tile, by direction and rank, for the shortest filters. Long rows keep memory
 * streaming. */
static const size_t tile_positions[DIRECTIONS][AXES][AXES] = {
    {{1, 1, 2048}, {1, 32, 1024}, {4, 32, 128}},
    {{1, 1, 2048}, {1, MAX_TILE_ROWS, 1024}, {32, 16, 64}},
};

static size_t count_tiles(const tiled_level *level) {
    return level->tiles[PLANES] * level->tiles[ROWS] * level->tiles[COLUMNS];
}

/* Makes the tiles along an axis equal, and at most about `most` positions long. */
static void cut_axis(tiled_level *level, size_t axis, size_t most) {
    const size_t all = (size_t)level->shape.positions[axis], unit = axis == COLUMNS ? COLUMN_UNIT : 1;
    level->tile[axis] = divide_up(divide_up(all, divide_up(all, most)), unit) * unit;
    level->tiles[axis] = divide_up(all, level->tile[axis]);
}

static void choose_tiles(tiled_level *level, size_t workers) {
    const size_t *const most = tile_positions[level->direction][level->rank - 1];
    cut_axis(level, PLANES, most[PLANES]);
    cut_axis(level, ROWS, level->rank == 3 ? most[ROWS] * 2 / level->step.hop : most[ROWS]);
    cut_axis(level, COLUMNS, most[COLUMNS] * 2 / level->step.hop / divide_up(level->step.margin, 8));

    /* A small level still needs shares for each worker, but each of the inverse's unpacks its neighbours'
     * edges again. The results do not depend on the tiles. */
    const size_t wanted = workers == 1 ? 1 : workers * (level->direction == FORWARD ? 8 : 2);
    const size_t axis = AXES - level->rank;
    size_t samples = 1;
    for (size_t other = axis; other < AXES; other++)
        samples *= smaller(level->tile[other], (size_t)level->shape.positions[other]) * level->step.hop;
    for (; axis != COLUMNS && count_tiles(level) < wanted && samples >= 2 * (size_t)FEWEST_SAMPLES &&
           level->tile[axis] >= 16;
         samples /= 2)
        cut_axis(level, axis, divide_up(level->tile[axis], 2));
}

ceria_status ceria__spawn_level_on_cpu(ceria_scheduler *scheduler, size_t workers, const wavelet_level *level,
                                       ceria_error *error) {
    instruction_set isa;
    /* Rows of less than two vectors are quicker with narrower ones. */
    if (ceria__choose_instruction_set((size_t)level->shape.positions[COLUMNS], &isa, error) != CERIA_OK)
        return CERIA_INVALID;
    const int64_t *const positions = level->shape.positions;
    const size_t values =
        (size_t)(positions[PLANES] * positions[ROWS] * positions[COLUMNS]) * subbands_in(level->rank);
    tiled_level params = {level->rank,
                          level->direction,
                          isa.index,
                          level->shape,
                          .is_large = values * sizeof(float[2]) >= LARGE_BYTES,
                          .arrays = {level->fine.memory, level->low.memory, level->subbands.memory},
                          .step = *level->step};
    choose_tiles(&params, workers);
    ceria_job job = {.task =
                         level->fine.memory ? &tasks_in_memory[level->direction] : &tasks[level->direction],
                     .params = &params,
                     .range = {count_tiles(&params)},
                     .device = "cpu"};
    place_views(level, job.in, job.out);
    const ceria_handle handle = ceria_spawn(scheduler, &job);
    return level->fine.memory ? ceria_wait(scheduler, handle, error) : CERIA_OK;
}
