/* All that ceria-speech reads of a sound before and beside libsndfile. */
#include "speech/links.h"
#include "speech/sound_formats.h"
#include "speech/wav_header.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* A pipe that has ended, and holds all that came. */
    input_bytes input = {.descriptor = -1,
                         .is_pipe = true,
                         .keeps_all = true,
                         .end = (int64_t)size,
                         .held = (char *)data,
                         .held_bytes = size};
    raw_layout layout;
    uint64_t bytes;
    if (read_wav_header(&input, &layout, &bytes)) {
        assert(layout.channels > 0 && layout.sample_bytes > 0 && (int)layout.rate > 0 &&
               input.position <= input.end);
        if (bytes != UNKNOWN_LENGTH)
            find_sequel(&input, (uint64_t)input.position + bytes);
        return 0;
    }
    find_sound_format(&input, skip_tags(&input));
    read_mp4_claims(&input);
    read_claims(&input);
    ends_with_flac_frame(&input);
    sound_link link = first_link(&input);
    do {
        end_link(&link);
        assert(input.origin + link.bytes <= input.end);
    } while (next_link(&link));
    return 0;
}
