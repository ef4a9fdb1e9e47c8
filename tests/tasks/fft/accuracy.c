/* The CPU's transforms, convolutions and masks against the long-double reference, on every instruction set.
 */
#include "support/random.h"
#include "support/suite.h"
#include "tasks/filter/pictures.h"
#include "transform_reference.h"

/* Kinds, precisions and routes take turns, differently for each instruction set. */
START_TEST(every_length_up_to_1024_is_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (uint64_t length = 1, seed = (uint64_t)_i; length <= 1024; length++) {
        for (size_t round = 0; round < (length <= 64 ? 8 : 1); round++) {
            const size_t variant = length <= 64 ? round : random_below(&seed, 8);
            const ceria_fft_options options = {{length},
                                               .batch = length <= 128 && random_below(&seed, 2) ? 19 : 1,
                                               .kind = (ceria_fft_kind)(variant % 4),
                                               .precision = (ceria_precision)(variant / 4)};
            check_transform(scheduler, &options, random_bits(&seed));
        }
    }
    ceria_close(scheduler);
}

/* Lines of a power of two stay in registers, and have code of their own for each length and kind. */
START_TEST(short_powers_of_two_are_right_in_every_kind) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 1);
    for (size_t length = 2; length <= 512; length *= 2)
        for (size_t variant = 0; variant < 16; variant++)
            check_transform(scheduler,
                            &(ceria_fft_options){{length},
                                                 .batch = variant < 8 ? 1 : 4 + variant % 3,
                                                 .kind = (ceria_fft_kind)(variant % 4),
                                                 .precision = (ceria_precision)(variant / 4 % 2),
                                                 .scaling = (ceria_scaling)(variant / 3 % 4),
                                                 .in_place = variant >= 8},
                            length + variant);
    ceria_close(scheduler);
}

/* Some complex lines of whole vectors stay in registers too. Of a real line whose matrix has a multiple of
 * the lanes as rows, row 0 has code of its own. */
START_TEST(multiples_of_a_vector_are_right) {
    static const uint8_t odd_parts[] = {1, 3, 5, 7, 15};
    ceria_scheduler *const scheduler = open_with_isa(_i, 1);
    for (size_t i = 0, turn = 0; i < sizeof odd_parts; i++)
        for (size_t length = 2 * (size_t)odd_parts[i]; length <= 4096; length *= 2)
            for (size_t variant = 0; variant < 8; variant++, turn++)
                check_transform(scheduler,
                                &(ceria_fft_options){{length},
                                                     .batch = turn % 3 ? 1 : 2,
                                                     .kind = (ceria_fft_kind)(variant % 4),
                                                     .precision = (ceria_precision)(variant / 4),
                                                     .scaling = (ceria_scaling)(turn / 5 % 4),
                                                     .in_place = turn % 7 < 3},
                                turn);
    ceria_close(scheduler);
}

/* A product of small factors, which is at most `most`. */
static size_t smooth_length(uint64_t *seed, size_t most) {
    static const uint8_t factors[] = {2, 2, 2, 2, 2, 2, 3, 3, 3, 5, 5, 7, 11, 13, 17};
    size_t length = 1;
    for (size_t tries = 2 + random_below(seed, 9); tries > 0; tries--) {
        const size_t factor = factors[random_below(seed, sizeof factors)];
        length *= length * factor <= most ? factor : 1;
    }
    return length;
}

START_TEST(smooth_rows_and_columns_are_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (uint64_t seed = 100 * (uint64_t)_i, left = 400; left > 0; left--) {
        const size_t length = smooth_length(&seed, left % 8 ? 256 : 6000);
        ceria_fft_options options = {{length},
                                     .batch = 1 + random_below(&seed, length < 40 ? 40 : 1 + 1600 / length),
                                     .kind = (ceria_fft_kind)random_below(&seed, 4),
                                     .precision = (ceria_precision)random_below(&seed, 2),
                                     .scaling = (ceria_scaling)random_below(&seed, 4),
                                     .in_place = random_below(&seed, 2)};
        if (options.kind <= CERIA_INVERSE && left % 2)
            options.in = options.out = (ceria_layout){{options.batch + random_below(&seed, 3)}, 1};
        else if (!options.in_place)
            options.out.distance = length + 1 + random_below(&seed, 3);
        check_transform(scheduler, &options, random_bits(&seed));
    }
    ceria_close(scheduler);
}

START_TEST(long_lines_are_right_alone_and_in_batches) {
    /* Matrices with fine twiddles only and with coarse ones, ragged ones, and chirped lengths. */
    static const size_t cases[][2] = {{4096, 1}, {32768, 1},      {2 * 67275UL, 1}, {19683, 1},
                                      {2053, 1}, {2 * 2053UL, 1}, {9 * 509UL, 1},   {12000, 3},
                                      {719, 17}, {1009, 17}};
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        const size_t variant = 3 * i + i / 8 + 3 * (size_t)_i;
        const ceria_fft_options options = {{cases[i / 2][0]},
                                           .batch = cases[i / 2][1],
                                           .kind = (ceria_fft_kind)(variant % 4),
                                           .precision = (ceria_precision)(variant / 4 % 2),
                                           .in_place = i % 3 == 0};
        check_transform(scheduler, &options, i + i / 2);
    }
    ceria_close(scheduler);
}

START_TEST(random_shapes_and_layouts_are_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 4);
    for (uint64_t seed = 100 * (uint64_t)_i, left = 200; left > 0; left--) {
        const ceria_fft_options options = random_transform(&seed, left % 25 ? 600 : 30000);
        check_transform(scheduler, &options, random_bits(&seed));
    }
    ceria_close(scheduler);
}

START_TEST(awkward_planes_are_right_on_many_workers) {
    static const size_t shapes[][2] = {{34, 17}, {8, 151}, {101, 6}, {1, 1},    {7, 1},
                                       {1, 7},   {2, 2},   {5, 3},   {300, 260}};
    ceria_scheduler *const scheduler = open_with_isa(_i, 8);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (size_t kind = shapes[i][0] < 300 ? 0 : 3 - (size_t)_i;
             kind < (shapes[i][0] < 300 ? 4 : 4 - (size_t)_i); kind++)
            check_transform(scheduler,
                            &(ceria_fft_options){{shapes[i][0], shapes[i][1]}, .kind = (ceria_fft_kind)kind},
                            i + kind);
    ceria_close(scheduler);
}

/* Sizes at which the planes of a volume, or the items of a batch, go through their axes a few at a time. */
START_TEST(slabs_are_right) {
    static const ceria_fft_options cases[] = {
        {.shape = {16, 27, 76}},
        {.shape = {18, 11, 10}, .batch = 32},
        {.shape = {8, 48, 45}, .batch = 2, .in_place = true},
        {.shape = {9, 14}, .batch = 272, .in_place = true},
        {.shape = {45, 46}, .batch = 17, .in = {{100, 2}, 4600}, .out = {{50, 1}, 2400}}};
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    for (size_t i = 0; i < 4 * sizeof cases / sizeof *cases; i++) {
        ceria_fft_options options = cases[i / 4];
        options.kind = (ceria_fft_kind)(i % 4);
        options.precision = options.kind >= CERIA_REAL_FORWARD ? CERIA_DOUBLE : CERIA_FLOAT;
        if ((i + i / 4 + (size_t)_i) % 2 || options.kind == CERIA_REAL_INVERSE)
            check_transform(scheduler, &options, i / 2 + (size_t)_i);
    }
    ceria_close(scheduler);
}

/* The last group of lanes repeats columns that the group before it overwrites. */
START_TEST(columns_that_overlap_are_right_in_place) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (size_t columns = 5; columns < 40; columns++)
        check_transform(scheduler,
                        &(ceria_fft_options){{columns % 2 ? 12 : 130, columns},
                                             .kind = (ceria_fft_kind)(columns / 2 % 2),
                                             .in_place = true},
                        columns / 4);
    ceria_close(scheduler);
}

START_TEST(random_convolutions_are_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    for (uint64_t seed = 100 * (uint64_t)_i, left = 90; left > 0; left--) {
        const ceria_convolution_options options =
            random_convolution(&seed, left % 10 ? (left % 2 ? 30 : 1000) : 20000);
        check_convolution(scheduler, &options, random_bits(&seed));
    }
    check_convolution(scheduler, &(ceria_convolution_options){{1500}, {1400}, .extent = CERIA_FULL}, 1);
    check_convolution(scheduler, &(ceria_convolution_options){{150000}, {9}, .extent = CERIA_SAME}, 2);
    ceria_close(scheduler);
}

/* Sizes at which sums and spectra each take many tiles, with partial ones at every edge. */
START_TEST(tiles_join_without_seams) {
    static const ceria_convolution_options cases[] = {
        {.shape = {70, 601}, .kernel_shape = {3, 6}, .batch = 2},
        {.shape = {131, 197}, .kernel_shape = {12, 11}},
        {.shape = {5, 2100}, .kernel_shape = {1, 70}},
        {.shape = {300, 1, 5}, .kernel_shape = {45, 1, 1}},
        {.shape = {41, 150, 3}, .kernel_shape = {5, 4, 1}},
        {.shape = {20, 60, 2}, .kernel_shape = {3, 1, 1}, .batch = 2},
        {.shape = {1500, 2}, .kernel_shape = {30, 1}},
        {.shape = {9001}, .kernel_shape = {150}},
        {.shape = {2, 30, 40}, .kernel_shape = {1, 23, 31}}};
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        for (unsigned turn = 0; turn < 3; turn++) {
            ceria_convolution_options options = cases[i];
            options.extent = (ceria_extent)turn;
            options.correlate = (i + turn) % 2;
            options.precision = (i + turn) % 3 ? CERIA_FLOAT : CERIA_DOUBLE;
            check_convolution(scheduler, &options, i);
        }
    }
    ceria_close(scheduler);
}

START_TEST(random_masks_are_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    for (uint64_t seed = 100 * (uint64_t)_i, left = 60; left > 0; left--) {
        const ceria_convolution_options like = random_convolution(&seed, 1500);
        const ceria_mask_options options = {
            {like.shape[0], like.shape[1], like.shape[2]}, like.batch, like.correlate, like.precision, NULL};
        check_mask(scheduler, &options, random_bits(&seed));
    }
    check_mask(scheduler, &(ceria_mask_options){{263, 40}, .is_complex = true}, 1);
    check_mask(scheduler, &(ceria_mask_options){{257, 40}, .batch = 2}, 2);
    /* Rows this long are padded, so each has its own run of factors. */
    check_mask(scheduler, &(ceria_mask_options){{2, 3, 130}, .batch = 2}, 3);
    check_convolution(scheduler, &(ceria_convolution_options){{3, 4, 130}, {2, 2, 3}, .extent = CERIA_FULL},
                      4);
    ceria_close(scheduler);
}

START_TEST(convolutions_with_mirrored_and_wrapped_edges_are_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    check_edges(scheduler, (uint64_t)_i + 1, 100);
    ceria_close(scheduler);
}

/* By sums, by tiles of each kind, and as a batch of whole arrays. */
START_TEST(the_channels_of_a_convolution_do_not_affect_each_other) {
    static const struct {
        ceria_convolution_options options;
        size_t axis;
    } cases[] = {{{.shape = {900, 2}, .kernel_shape = {5, 1}}, 1},
                 {{.shape = {4000, 2}, .kernel_shape = {90, 1}}, 1},
                 {{.shape = {1500, 7}, .kernel_shape = {70, 1}, .edges = CERIA_EDGES_MIRROR}, 1},
                 {{.shape = {400, 12}, .kernel_shape = {270, 1}, .batch = 2}, 1},
                 {{.shape = {3, 700}, .kernel_shape = {1, 90}}, 0},
                 {{.shape = {40, 70, 3}, .kernel_shape = {10, 11, 1}}, 2},
                 {{.shape = {20, 30, 9}, .kernel_shape = {9, 8, 1}, .edges = CERIA_EDGES_WRAP}, 2},
                 {{.shape = {12, 3, 20}, .kernel_shape = {4, 1, 5}, .batch = 2}, 1},
                 {{.shape = {300, 3, 2}, .kernel_shape = {270, 1, 1}, .correlate = true}, 1},
                 {{.shape = {3, 20, 30}, .kernel_shape = {1, 19, 28}}, 0}};
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        check_channels(scheduler, &cases[i].options, cases[i].axis, i + (uint64_t)_i);
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_channels_of_a_convolution_do_not_affect_each_other, 0, ISA_COUNT);
    tcase_add_loop_test(tests, convolutions_with_mirrored_and_wrapped_edges_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, every_length_up_to_1024_is_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, short_powers_of_two_are_right_in_every_kind, 0, ISA_COUNT);
    tcase_add_loop_test(tests, multiples_of_a_vector_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, smooth_rows_and_columns_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, long_lines_are_right_alone_and_in_batches, 0, ISA_COUNT);
    tcase_add_loop_test(tests, random_shapes_and_layouts_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, awkward_planes_are_right_on_many_workers, 0, ISA_COUNT);
    tcase_add_loop_test(tests, slabs_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, columns_that_overlap_are_right_in_place, 0, ISA_COUNT);
    tcase_add_loop_test(tests, random_convolutions_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, tiles_join_without_seams, 0, ISA_COUNT);
    tcase_add_loop_test(tests, random_masks_are_right, 0, ISA_COUNT);
}
