/* All that ceria-speech reads of a sound before and beside libsndfile. */
#include "speech/links.h"
#include "speech/plain_header.h"
#include "speech/sound_formats.h"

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
    plain_header header;
    if (read_plain_header(&input, &header)) {
        assert(header.layout.channels > 0 && header.layout.sample_bytes > 0 && (int)header.layout.rate > 0 &&
               input.position <= input.end);
        if (header.bytes != UNKNOWN_LENGTH)
            has_more_samples(&input, (uint64_t)input.position + header.bytes);
        return 0;
    }
    find_sound_format(&input, skip_tags(&input));
    read_mp4_claims(&input);
    read_claims(&input);
    ends_with_flac_frame(&input);
    sound_link link;
    do {
        link = first_link(&input);
        end_link(&link);
        assert(input.origin + link.bytes <= input.end);
    } while (find_next_part(&link, 1));
    return 0;
}
