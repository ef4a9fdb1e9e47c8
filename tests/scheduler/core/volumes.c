/* Volumes and boxes, ghosts, and outputs within inputs: what is refused, what is ordered, and what the
 * checking mode finds. devices/random_volumes.c checks the results. */
#include "scheduler/helpers.h"

#include <stdlib.h>

enum { X = 8, Y = 6, Z = 5 };
static const size_t CELL = sizeof(int);

#define AT(name, x, y, z) name[(z)*name##_plane_pitch + (y)*name##_pitch + (x)]

CERIA_KERNEL(number, (OUT(int, cells, VOLUME, OWN_ELEMENT)),
             { AT(cells, x, y, z) = (int)(1 + x + 10 * y + 100 * z); });
CERIA_KERNEL(number_rows, (OUT(int, cells, OWN_ELEMENT)), { cells[(z * height + y) * cells_pitch + x] = 1; });
CERIA_TASK(spoil, (OUT(int, cells, VOLUME)),
           { return ceria_set_error(call->error, CERIA_FAILED, "on purpose"); });
CERIA_TASK(look, (IN(int, cells, VOLUME)), { return CERIA_OK; });

/* Its own cell is at a `dy` and a `dz` of 1, with a `shift` of 0. */
CERIA_KERNEL(copy_down,
             (IN(int, from, VOLUME, HALO(1), GHOSTS), OUT(int, to, VOLUME, OWN_ELEMENT, WITHIN_INPUT),
              PARAM(int, dy), PARAM(int, dz), PARAM(int, shift)),
             { AT(to, x, y, (z + shift) % depth) = AT(from, x + 1, y + dy, z + dz) + 1; });

static ceria_view new_volume(ceria_scheduler *s) {
    return ceria_volume(ceria_alloc(s, CELL * X * Y * Z), CELL * X, Y);
}

static ceria_view inside(ceria_view volume) {
    return ceria_box(volume, CELL, 1, 1, CELL * (X - 2), Y - 2, Z - 2);
}

START_TEST(a_box_of_a_box_has_the_right_shape_and_cells) {
    ceria_scheduler *const s = open_workers(2);
    const ceria_view volume = new_volume(s), part = ceria_box(inside(volume), CELL, 2, 1, 3 * CELL, 2, 2);
    const ceria_dimensions shape = ceria_view_dimensions(part),
                           expected = {3 * CELL, 2, 2, X * CELL, CELL * X * Y};
    ck_assert_mem_eq(&shape, &expected, sizeof shape);
    ceria_spawn(s, &(ceria_job){.task = &number, .out = {part}, .range = {3, 2, 2}});
    ceria_spawn(s, &(ceria_job){
                       .task = &number, .out = {ceria_box(volume, 0, 0, Z, CELL, 2, 0)}, .range = {1, 2, 0}});
    const int *const cells = ceria_acquire(s, volume, NULL);
    for (int i = 0; i < X * Y * Z; i++) {
        const int x = i % X - 2, y = i / X % Y - 3, z = i / X / Y - 2;
        const bool is_inside = x >= 0 && x < 3 && y >= 0 && y < 2 && z >= 0 && z < 2;
        ck_assert_int_eq(cells[i], is_inside ? 1 + x + 10 * y + 100 * z : 0);
    }
    ceria_close(s);
}
END_TEST

START_TEST(whole_planes_also_count_as_a_matrix) {
    ceria_scheduler *const s = open_workers(1);
    const ceria_view slab = ceria_box(new_volume(s), 0, 0, 1, CELL * X, Y, 2);
    ceria_spawn(s, &(ceria_job){.task = &number_rows, .out = {slab}, .range = {X, Y, 2}});
    const int *const last = ceria_acquire(s, ceria_tile(slab, CELL * (X - 1), 2 * Y - 1, CELL, 1), NULL);
    ck_assert(last[0] == 1 && last[1] == 0);
    ck_assert_ptr_eq(ceria_acquire(s, ceria_slice(slab, CELL * (2 * X * Y - 1), CELL), NULL), last);
    ceria_close(s);
}
END_TEST

static void assert_refused(ceria_scheduler *s, const char *words) {
    ceria_error error;
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, words);
}

START_TEST(wrong_volumes_and_boxes_are_refused) {
    ceria_scheduler *const s = open_workers(1);
    const ceria_view bytes = ceria_alloc(s, 100), volume = new_volume(s);
    ceria_volume(bytes, 10, 3);
    assert_refused(s, "whole planes of 3 rows of 10 bytes");
    ceria_volume(bytes, (size_t)1 << 32, 1);
    assert_refused(s, "less than 4 GiB");
    ceria_box(bytes, 0, 0, 0, 1, 1, 1);
    assert_refused(s, "make one with ceria_volume");
    ceria_box(inside(volume), 0, 1, 0, 1, Y - 2, 1);
    assert_refused(s, "outside a volume of 3 planes of 4 rows of 24 bytes");
    ceria_box(volume, 0, 0, SIZE_MAX, 1, 1, 2);
    assert_refused(s, "outside a volume");
    ceria_tile(inside(volume), 0, 0, 1, 1);
    assert_refused(s, "gaps between its planes");
    ceria_slice(ceria_box(volume, 0, 0, 0, CELL * X, 2, 2), 0, 1);
    assert_refused(s, "a box cannot be sliced");
    ceria_spawn(s, &(ceria_job){.task = &number_rows, .out = {inside(volume)}, .range = {1, 2, 2}});
    assert_refused(s, "only an argument with the flag VOLUME");
    ceria_spawn(s, &(ceria_job){.task = &number, .out = {bytes}, .range = {1}});
    assert_refused(s, "must be a view from ceria_volume or ceria_box");
    ceria_spawn(s, &(ceria_job){.task = &number, .out = {inside(volume)}, .range = {1, 1, Z - 1}});
    assert_refused(s, "has 3 planes of 4 rows of 24 bytes, too small");
    ceria_free(s, volume);
    inside(volume);
    assert_refused(s, "ceria_box was given a view of a freed buffer");
    ceria_close(s);
}
END_TEST

CERIA_TASK(two_inputs, (IN(int, a, VOLUME), IN(int, b, VOLUME), OUT(int, out, VOLUME, WITHIN_INPUT)),
           { return CERIA_OK; });
CERIA_TASK(same_only, (IN(int, in, VOLUME), OUT(int, out, VOLUME, IN_PLACE)), { return CERIA_OK; });

START_TEST(an_output_must_lie_wholly_within_one_input) {
    ceria_scheduler *const s = open_workers(1);
    const ceria_view volume = new_volume(s), corner = ceria_box(volume, 0, 0, 0, 2 * CELL, 2, 2);
    ceria_spawn(s, &(ceria_job){.task = &two_inputs, .in = {volume, volume}, .out = {inside(volume)}});
    finish(s);
    ceria_spawn(s, &(ceria_job){.task = &two_inputs, .in = {corner, corner}, .out = {inside(volume)}});
    assert_refused(s, "overlaps \"a\", but is not within it");
    ceria_spawn(s,
                &(ceria_job){.task = &two_inputs, .in = {volume, inside(volume)}, .out = {inside(volume)}});
    assert_refused(s, "must then be the same view");
    ceria_spawn(s, &(ceria_job){.task = &same_only, .in = {volume}, .out = {inside(volume)}});
    assert_refused(s, "must be the same view");
    ceria_spawn(s, &(ceria_job){.task = &copy_down,
                                .in = {inside(volume)},
                                .out = {inside(new_volume(s))},
                                .params = &(copy_down_params){0},
                                .range = {1, 1, 2}});
    assert_refused(s, "and its ghosts");
    ceria_close(s);
}
END_TEST

/* The rows of the two boxes interleave in memory. */
START_TEST(boxes_that_share_no_cell_are_independent) {
    ceria_scheduler *const s = open_workers(2);
    const ceria_view volume = new_volume(s);
    const ceria_view front = ceria_box(volume, 0, 0, 0, 4 * CELL, 3, Z),
                     back = ceria_box(volume, 0, 3, 0, 4 * CELL, 3, Z);
    barrier line = {0};
    const ceria_handle held = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    ceria_spawn(s, &(ceria_job){.task = &spoil, .out = {front}, .wait_for = &held, .wait_count = 1});
    const ceria_handle touching = ceria_spawn(s, &(ceria_job){.task = &look, .in = {inside(volume)}});
    ceria_error error;
    assert_ok(watch(s, ceria_spawn(s, &(ceria_job){.task = &look, .in = {back}}), &error), error);
    line.is_open = 1;
    const ceria_handle beside =
        ceria_spawn(s, &(ceria_job){.task = &look, .in = {back}, .wait_for = &held, .wait_count = 1});
    assert_fails(ceria_wait(s, touching, &error), error, CERIA_SKIPPED, "on purpose");
    assert_ok(ceria_wait(s, beside, &error), error);
    ceria_close(s);
}
END_TEST

START_TEST(the_checking_mode_finds_mistakes_with_boxes) {
    static const struct {
        copy_down_params params;
        bool is_in_place;
        const char *report;
    } cases[] = {
        {{0, 0, 0}, false, NULL},
        {{1, 1, 0}, true, NULL},
        {{3, 1, 0}, false, "depends on the bytes beside"},
        {{1, 1, 1}, false, "z 0 to 1 wrote outside"},
        {{1, 0, 0}, true, "an index read what one with a different z wrote"},
    };
    setenv("CERIA_CHECK", "1", 1);
    ceria_scheduler *const s = open_workers(1);
    const ceria_view from = ceria_box(new_volume(s), 0, 0, 0, 4 * CELL, 4, Z);
    const ceria_view to =
        ceria_box(cases[_i].is_in_place ? from : new_volume(s), CELL, 1, 1, 2 * CELL, 2, Z - 2);
    ceria_spawn(s, &(ceria_job){.task = &copy_down,
                                .in = {from},
                                .out = {to},
                                .params = &cases[_i].params,
                                .range = {2, 2, Z - 2}});
    ceria_error error;
    if (cases[_i].report)
        assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, cases[_i].report);
    else
        finish(s);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_box_of_a_box_has_the_right_shape_and_cells);
    tcase_add_test(tests, whole_planes_also_count_as_a_matrix);
    tcase_add_test(tests, wrong_volumes_and_boxes_are_refused);
    tcase_add_test(tests, an_output_must_lie_wholly_within_one_input);
    tcase_add_test(tests, boxes_that_share_no_cell_are_independent);
    tcase_add_loop_test(tests, the_checking_mode_finds_mistakes_with_boxes, 0, 5);
}
