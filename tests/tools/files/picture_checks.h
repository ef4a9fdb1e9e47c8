/* What the tests of picture files share. */
#ifndef TESTS_TOOLS_PICTURE_CHECKS_H
#define TESTS_TOOLS_PICTURE_CHECKS_H

#include "config.h"
#include "files/reader.h"
#include "files/writer.h"
#include "support/random.h"
#include "support/shell.h"
#include "tasks/filter/reference.h"

#include <stdlib.h>
#include <string.h>

#define PICTURES SOURCE_DIR "/tests/tools/files/pictures/"

static inline picture load(const char *path) {
    picture image;
    ceria_error error;
    assert_ok(read_picture(path, &image, &error), error);
    return image;
}

static inline void save(const char *path, const picture *image) {
    const picture_format *const format = find_output_format(path);
    output_file output;
    ceria_error error;
    assert_ok(open_picture_output(&output, path, format, &error), error);
    assert_ok(close_outputs(&output, 1, write_picture(&output, format, image, &error), &error), error);
}

/* One page of a file that must have `pages`, with its offsets restored. */
static inline picture load_page(const char *path, size_t index, size_t pages) {
    picture page = {0};
    ceria_error error;
    picture_reader *const reader = open_reader(path, &error);
    ck_assert_msg(reader, "%s", error.message);
    ck_assert_uint_eq(page_count(reader), pages);
    for (size_t i = 0; i < index; i++)
        assert_ok(next_page(reader, false, &page, &error), error);
    assert_ok(read_page(reader, false, &page, &error), error);
    restore_offsets(&page);
    page.metadata = NULL;
    close_reader(reader);
    return page;
}

static inline ceria_status try_copying_pages(const char *from, const char *to, ceria_error *error) {
    picture_reader *const reader = open_reader(from, error);
    ck_assert_msg(reader, "%s", error->message);
    output_file output;
    ck_assert_int_eq(open_picture_output(&output, to, find_output_format(to), error), CERIA_OK);
    picture_writer *const writer = open_writer(&output, find_output_format(to), page_count(reader), error);
    ceria_status status = writer ? CERIA_OK : error->status;
    for (size_t i = 0; status == CERIA_OK && i < page_count(reader); i++) {
        picture page;
        status = read_page(reader, false, &page, error);
        if (status == CERIA_OK)
            status = write_page(writer, &page, error);
        free(page.samples);
    }
    status = close_outputs(&output, 1, close_writer(writer, status, error), error);
    close_reader(reader);
    return status;
}

static inline void copy_pages(const char *from, const char *to) {
    ceria_error error;
    ck_assert_msg(try_copying_pages(from, to, &error) == CERIA_OK, "%s", error.message);
}

static inline double sample_at(const picture *image, size_t index) {
    return reference_sample(image->samples, image->shape.sample, index);
}

/* A maxval of 0 gives floats. Two or four channels include alpha. */
static inline picture make_noise(size_t width, size_t height, size_t channels, unsigned maxval) {
    const ceria_sample sample = maxval == 0 ? CERIA_F32 : maxval > UINT8_MAX ? CERIA_U16 : CERIA_U8;
    picture image;
    ceria_error error;
    assert_ok(describe_picture(&image, width, height, channels, sample, &error), error);
    assert_ok(allocate_samples(&image, &error), error);
    image.shape.alpha = channels == 2 || channels == 4;
    image.maxval = maxval ? maxval : image.maxval;
    uint64_t seed = width * 1000 + height;
    for (size_t i = 0; i < sample_count(&image); i++)
        if (sample == CERIA_F32)
            ((float *)image.samples)[i] = (float)(255 * random_fraction(&seed));
        else if (sample == CERIA_U16)
            ((uint16_t *)image.samples)[i] = (uint16_t)random_below(&seed, maxval + 1);
        else
            ((uint8_t *)image.samples)[i] = (uint8_t)random_below(&seed, maxval + 1);
    return image;
}

static inline void assert_form(const picture *image, size_t width, size_t height, size_t channels,
                               unsigned maxval) {
    const ceria_picture *const shape = &image->shape;
    ck_assert_msg(shape->width == width && shape->height == height && shape->channels == channels &&
                      image->maxval == maxval,
                  "got %zux%zux%zu up to %u, not %zux%zux%zu up to %u", shape->width, shape->height,
                  shape->channels, image->maxval, width, height, channels, maxval);
}

/* The message must name the file and have `cause` in it. */
static inline void assert_refused(const char *path, const char *cause) {
    picture image;
    ceria_error error = {0};
    const ceria_status status = read_picture(path, &image, &error);
    free(image.samples);
    ck_assert_msg(status != CERIA_OK && strstr(error.message, path) && strstr(error.message, cause),
                  "expected \"%s: ...%s\", got \"%s\"", path, cause, error.message);
}

#endif
