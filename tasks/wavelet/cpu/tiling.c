/* Cuts a level into tiles, and spawns them. */
#include "tiles.h"

#include "common/arguments.h"
#include "common/isa.h"
#include "common/sizes.h"

#define DECLARE_CODE(name, lanes) extern const wavelet_code ceria__wavelet_code_##name##_4;
#define CODE_ENTRY(name, lanes) &ceria__wavelet_code_##name##_4,
INSTRUCTION_SETS(DECLARE_CODE)

const wavelet_code *ceria__wavelet_code(size_t isa) {
    static const wavelet_code *const code[] = {INSTRUCTION_SETS(CODE_ENTRY)};
    return code[isa];
}

static ceria_status run_tiles(const ceria_call *call, void *const arrays[ARRAYS]) {
    const tiled_level *const level = call->params;
    if (level->long_axis != COLUMNS)
        return ceria__run_turned_tiles(call, arrays);
    const tile_code *const code = &ceria__wavelet_code(level->isa)->tiles[level->direction];
    float *const scratch = tile_scratch(call, code->scratch_floats(level));
    if (!scratch)
        return no_scratch(call);
    code->run(level, arrays, call->begin[0], call->end[0], scratch);
    return CERIA_OK;
}

static ceria_status run_on_views(const ceria_call *call) {
    const tiled_level *const level = call->params;
    const ceria_span *const fine = level->direction == FORWARD ? call->in : call->out;
    const ceria_span *const coarse = level->direction == FORWARD ? call->out : call->in;
    return run_tiles(call, (void *[]){fine->data, coarse[0].data, coarse[1].data});
}

static ceria_status run_in_place(const ceria_call *call) {
    const tiled_level *const level = call->params;
    char *const low = call->out[0].data;
    return run_tiles(call, (void *[]){low + level->fine_offset, low,
                                      level->direction == FORWARD ? call->out[1].data : call->in[0].data});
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
static const ceria_arg in_place_args[] = {BYTES(CERIA_INPUT, "subbands", 0),
                                          BYTES(CERIA_OUTPUT, "lowpasses", 0),
                                          BYTES(CERIA_OUTPUT, "subbands", 0)};
static const ceria_task tasks_in_place[DIRECTIONS] = {
    {"wavelet_forward", in_place_args + 1, 2, sizeof(tiled_level), .run = run_in_place},
    {"wavelet_inverse", in_place_args, 2, sizeof(tiled_level), .run = run_in_place},
};

enum { COLUMN_UNIT = 32, FEWEST_SAMPLES = 1 << 13, TURNED_POSITIONS = 512, TURNED_ROWS = 16 };

/* The most positions in a tile, by direction and rank, for the shortest filters. Long rows keep memory
 * streaming. */
static const size_t tile_positions[DIRECTIONS][AXES][AXES] = {
    {{1, 1, 2048}, {1, 32, 1024}, {4, 32, 128}},
    {{1, 1, 2048}, {1, MAX_TILE_ROWS, 1024}, {32, 16, 64}},
};

static size_t length_of(const tiled_level *level, size_t axis) {
    return level->part.end[axis] - level->part.first[axis];
}

/* Makes the tiles along an axis equal, and at most about `most` positions long. */
static void cut_axis(tiled_level *level, size_t axis, size_t most) {
    const size_t all = length_of(level, axis), unit = axis == COLUMNS ? COLUMN_UNIT : 1;
    level->tile[axis] = divide_up(divide_up(all, divide_up(all, most)), unit) * unit;
    level->tiles[axis] = divide_up(all, level->tile[axis]);
}

/* A turned tile has whole rows, and is in the cache with its copy. */
static void choose_turned_tiles(tiled_level *level) {
    const size_t width = length_of(level, COLUMNS), other = PLANES + ROWS - level->long_axis;
    level->tile[COLUMNS] = width;
    level->tiles[COLUMNS] = 1;
    cut_axis(level, other, TURNED_ROWS);
    cut_axis(level, level->long_axis, greatest(TURNED_POSITIONS / width / level->tile[other], COLUMN_UNIT));
}

void ceria__choose_wavelet_tiles(tiled_level *level, size_t workers) {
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
        samples *= smaller(level->tile[other], length_of(level, other)) * level->step.hop;
    for (; axis != COLUMNS && count_tiles(level) < wanted && samples >= 2 * (size_t)FEWEST_SAMPLES &&
           level->tile[axis] >= 16;
         samples /= 2)
        cut_axis(level, axis, divide_up(level->tile[axis], 2));
}

/* Exchanging axes costs two copies. */
static size_t find_long_axis(const wavelet_level *level) {
    const int64_t *const positions = level->shape.positions;
    const size_t longest = positions[PLANES] > positions[ROWS] && positions[ROWS] < 32 ? PLANES : ROWS;
    static const int64_t widest[DIRECTIONS][AXES] = {{0, 6, 4}, {0, 12, 6}};
    const bool is_narrow = positions[COLUMNS] <= widest[level->direction][level->rank - 1];
    return is_narrow && positions[longest] >= 4 * positions[COLUMNS] && positions[longest] >= 16 ? longest
                                                                                                 : COLUMNS;
}

static void spawn_part(ceria_scheduler *scheduler, size_t workers, const wavelet_level *level,
                       tiled_level *params) {
    if (params->long_axis == COLUMNS)
        ceria__choose_wavelet_tiles(params, workers);
    else
        choose_turned_tiles(params);
    const ceria_task *const kind = level->split ? tasks_in_place : tasks;
    ceria_job job = {
        .task = &kind[level->direction], .params = params, .range = {count_tiles(params)}, .device = "cpu"};
    if (kind == tasks_in_place) {
        job.out[0] = level->low;
        job.out[0].row_bytes = params->fine_offset + level->fine.row_bytes;
        *(level->direction == FORWARD ? &job.out[1] : &job.in[0]) = level->subbands;
    } else {
        place_views(level, job.in, job.out);
    }
    ceria_spawn(scheduler, &job);
}

void ceria__spawn_level_on_cpu(ceria_scheduler *scheduler, size_t workers, const wavelet_level *level) {
    const size_t long_axis = find_long_axis(level), first_axis = AXES - level->rank;
    const int64_t *const positions = level->shape.positions;
    /* Rows of less than two vectors are quicker with narrower ones. */
    const instruction_set isa = choose_instruction_set((size_t)positions[long_axis]);
    const size_t values =
        (size_t)(positions[PLANES] * positions[ROWS] * positions[COLUMNS]) * subbands_in(level->rank);
    tiled_level params = {
        level->rank,
        level->direction,
        isa.index,
        level->shape,
        .part.end = {(size_t)positions[PLANES], (size_t)positions[ROWS], (size_t)positions[COLUMNS]},
        .long_axis = long_axis,
        .is_large = values * sizeof(float[2]) >= last_cache_bytes(),
        .fine_offset = level->fine.offset - level->low.offset,
        .step = *level->step};
    const size_t bounds[] = {0, level->split, (size_t)positions[first_axis]};
    for (size_t turn = 0; turn < 2; turn++) {
        const size_t half = level->direction == FORWARD ? turn : 1 - turn;
        params.part.first[first_axis] = bounds[half];
        params.part.end[first_axis] = bounds[half + 1];
        if (bounds[half] < bounds[half + 1])
            spawn_part(scheduler, workers, level, &params);
    }
}
