#include "sound_files.h"

#include <math.h>
#include <stdlib.h>

static void copy_speech(void) {
    assert_shell("cat " SPEECH_DATA "/speech.wav >in.wav && tail -c 95680 in.wav >in.raw");
}

void use_speech_folder(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_checked_fixture(tests, copy_speech, NULL);
}

npy_array load_features(const char *path) {
    FILE *const file = fopen(path, "rb");
    ck_assert_msg(file, "there is no %s", path);
    npy_array array;
    ceria_error error;
    assert_ok(read_npy_array(file, &array, &error), error);
    ck_assert_int_eq(fgetc(file), EOF);
    fclose(file);
    return array;
}

double mean_distance(const char *path, const char *other) {
    const npy_array a = load_features(path), b = load_features(other);
    ck_assert_uint_eq(a.shape[0], b.shape[0]);
    ck_assert_uint_eq(a.shape[1], b.shape[1]);
    double sum = 0;
    for (size_t i = 0; i < float_count(&a); i++)
        sum += fabsf(a.values[i] - b.values[i]);
    free(a.values);
    free(b.values);
    return sum / (double)float_count(&a);
}
