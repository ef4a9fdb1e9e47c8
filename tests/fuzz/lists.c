/* Kaldi's text files. What precedes a zero byte is read as a wav.scp and as a configuration, and the rest as
 * segments. */
#include "speech/kaldi_config.h"
#include "speech/specifiers.h"
#include "speech/utterances.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static text_lines copy_lines(const uint8_t *data, size_t size) {
    char *const text = strndup((const char *)data, size);
    assert(text);
    return (text_lines){.name = "input", .text = text, .rest = text};
}

static void read_options(const uint8_t *data, size_t size) {
    text_lines lines = copy_lines(data, size);
    ceria_error error;
    specifier paths;
    for (char *name, *value; next_config_option(&lines, &name, &value, &error) == CERIA_OK && name;) {
        assert(*name && !strpbrk(name, " #="));
        if (value && parse_input_specifier(value, &paths, &error) == CERIA_OK)
            assert(!paths.script || *paths.script);
        if (value && parse_output_specifier(value, &paths, &error) == CERIA_OK)
            assert(!paths.script || *paths.archive);
    }
    free(lines.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_options(data, size);
    const size_t first = strnlen((const char *)data, size), second = first < size ? first + 1 : size;
    text_lines sounds = copy_lines(data, first), segments = copy_lines(data + second, size - second);
    utterance_list list = {.count = 0};
    ceria_error error;
    if (parse_wav_scp(&sounds, false, &list, &error) == CERIA_OK &&
        (second == size || parse_segments(&segments, &list, &error) == CERIA_OK))
        for (size_t i = 0; i < list.count; i++) {
            assert(*list.keys[i] && !strpbrk(list.keys[i], " \t\r\n") && !is_command_entry(list.sources[i]));
            assert(!list.segments || list.segments[i].end == -1 ||
                   list.segments[i].end > list.segments[i].start);
        }
    free_utterances(&list);
    free(sounds.text);
    free(segments.text);
    return 0;
}
