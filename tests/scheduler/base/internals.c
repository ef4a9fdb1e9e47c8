/* Parts that the public calls cannot single out. */
#include "base/cpu_count.h"
#include "base/regions.h"
#include "scheduler/helpers.h"
#include "support/random.h"
#include "support/shell.h"

#include <stdio.h>

enum { SPACE = 400 };

static ceria_area random_area(uint64_t *state) {
    static const size_t pitches[] = {20, 20, 20, 40, 7, 7, 100, 13, 21, 34};
    const size_t pitch = pitches[random_below(state, COUNT(pitches))],
                 begin = random_below(state, SPACE - pitch);
    const size_t rows = 1 + random_below(state, (SPACE - begin) / pitch),
                 width = 1 + random_below(state, pitch - 1) / (1 + random_below(state, 6));
    const size_t plane_rows = 3 + random_below(state, 4);
    const bool is_box = random_below(state, 3) && rows > plane_rows && rows % plane_rows > 1;
    return (ceria_area){begin, width, rows, rows > 1 ? pitch : 0, is_box ? plane_rows : 0};
}

static bool has_row(const ceria_area *area, size_t row) {
    return !area->plane_rows || row % area->plane_rows < area->rows % area->plane_rows;
}

static bool holds(const ceria_area *area, size_t byte) {
    for (size_t row = 0; row < area->rows; row++)
        if (byte - area->begin - row * area->pitch < area->width && has_row(area, row))
            return true;
    return false;
}

START_TEST(overlap_and_cover_agree_with_the_bytes) {
    uint64_t state = 1;
    size_t overlaps = 0, covers = 0;
    for (int round = 0; round < 20000; round++) {
        const ceria_area a = random_area(&state), b = random_area(&state);
        size_t shared = 0;
        for (size_t i = 0; i < b.rows * b.width; i++)
            shared += has_row(&b, i / b.width) && holds(&a, b.begin + i / b.width * b.pitch + i % b.width);
        if (ceria__areas_overlap(&a, &b) != (shared > 0) ||
            ceria__area_covers(&a, &b) != (shared == ceria__area_bytes(&b)))
            ck_abort_msg("round %d", round);
        overlaps += shared > 0;
        covers += shared == ceria__area_bytes(&b);
    }
    ck_assert(overlaps > 2000 && covers > 100);
}
END_TEST

static bool add_value(ceria__region *region, void *sum) {
    *(uint64_t *)sum += region->value;
    return true;
}

static bool add_subtree(ceria__region *tree, void *sum) {
    return !tree ||
           (add_value(tree, sum) && add_subtree(tree->child[0], sum) && add_subtree(tree->child[1], sum));
}

static bool is_odd(ceria__region *region, void *context) {
    (void)context;
    return region->value % 2;
}

START_TEST(the_map_finds_exactly_the_overlapping_regions) {
    enum { MOST = 40 };
    uint64_t state = 2;
    ceria__regions map = {0};
    ceria__region *regions[MOST] = {NULL};
    for (int round = 0; round < 20000; round++) {
        ceria__region **const slot = &regions[random_below(&state, 1 + (size_t)round / 100 % MOST)];
        if (*slot)
            ceria__remove_region(&map, *slot);
        const ceria_area area = random_area(&state);
        *slot = ceria__find_region(&map, &area) ? NULL : ceria__make_region(&map, &area);
        if (!*slot)
            continue;
        (*slot)->value = random_bits(&state);
        const ceria__region *const probe = regions[0] ? regions[0] : *slot;
        uint64_t expected = 0, found = 0;
        for (size_t i = 0; i < MOST; i++)
            expected +=
                regions[i] && ceria__areas_overlap(&regions[i]->area, &probe->area) ? regions[i]->value : 0;
        ceria__visit_around(&map, probe, add_value, 1 + (size_t)round % 3, add_subtree, &found);
        ck_assert(!probe->is_alone || found == probe->value);
        if (found != expected)
            ck_abort_msg("round %d", round);
        for (size_t i = 0; round % 50 == 0 && i < MOST; i++)
            regions[i] = regions[i] && is_odd(regions[i], NULL) ? regions[i] : NULL;
        if (round % 50 == 0)
            ceria__filter_regions(&map, is_odd, NULL);
    }
    ceria__clear_regions(&map);
}
END_TEST

START_TEST(the_worker_count_follows_the_cgroup_quota) {
    static const struct {
        const char *files;
        unsigned expected;
    } cases[] = {
        {"echo 150000 100000 >a/b/cpu.max", 2},
        {"echo 50000 100000 >a/b/cpu.max", 1},
        {"echo max 100000 >a/b/cpu.max", 8},
        {"echo 1600000 100000 >a/b/cpu.max", 8},
        {"echo max 100000 >a/b/cpu.max; echo 300000 100000 >a/cpu.max", 3},
        {"echo 400000 100000 >cpu.max", 4},
        {"echo 5 0 >cpu.max; echo nonsense >a/cpu.max; : >a/b/cpu.max", 8},
        {"echo 500000 >cpu/c/cpu.cfs_quota_us; echo 100000 >cpu/c/cpu.cfs_period_us", 5},
        {"echo -1 >cpu/c/cpu.cfs_quota_us; echo 100000 >cpu/c/cpu.cfs_period_us", 8},
    };
    assert_shell("mkdir -p proc/self sys/fs/cgroup && printf '3:memory:/m\\n2:cpuacct,cpu:/c\\n0::/a/b\\n' "
                 ">proc/self/cgroup "
                 "&& cd sys/fs/cgroup && mkdir -p a/b cpu/c && { %s; }",
                 cases[_i].files);
    ck_assert_uint_eq(ceria__lower_to_quota(8, "."), cases[_i].expected);
}
END_TEST

START_TEST(the_library_has_the_version_of_its_headers) {
    char text[32];
    snprintf(text, sizeof text, "%d.%d.%d", CERIA_VERSION_MAJOR, CERIA_VERSION_MINOR, CERIA_VERSION_PATCH);
    ck_assert_str_eq(ceria_version_string(), text);
    ck_assert_uint_eq(ceria_version(), CERIA_VERSION);
    ck_assert_uint_gt(CERIA_MAKE_VERSION(1, 0, 0), CERIA_MAKE_VERSION(0, 99, 99));
}
END_TEST

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_test(tests, the_library_has_the_version_of_its_headers);
    tcase_add_test(tests, overlap_and_cover_agree_with_the_bytes);
    tcase_add_test(tests, the_map_finds_exactly_the_overlapping_regions);
    tcase_add_loop_test(tests, the_worker_count_follows_the_cgroup_quota, 0, 9);
}
