#include "speech/sound_formats.h"

static const sound_format mp4 = {"MP4", BY_FFMPEG, "mov", true},
                          matroska = {"WebM or Matroska", BY_FFMPEG, "matroska", false},
                          adts = {"AAC", BY_FFMPEG, "aac", false};

#define SNDFILE_FORMAT(text) (&(const sound_format){.name = (text), .reader = BY_SNDFILE})
#define OTHER_FORMAT(text) (&(const sound_format){.name = (text), .reader = BY_NOTHING})

static const struct {
    int at;
    const char *text;
    const sound_format *format;
} signatures[] = {{4, "ftyp", &mp4},
                  {4, "moov", &mp4},
                  {4, "mdat", &mp4},
                  {4, "wide", &mp4},
                  {0, "\x1a\x45\xdf\xa3", &matroska},
                  {8, "WAVE", SNDFILE_FORMAT("WAV")},
                  {8, "AIF", SNDFILE_FORMAT("AIFF")},
                  {0, "fLaC", SNDFILE_FORMAT("FLAC")},
                  {28, "\177FLAC", OTHER_FORMAT("Ogg FLAC")},
                  {28, "Speex ", OTHER_FORMAT("Ogg Speex")},
                  {28, "\200theora", OTHER_FORMAT("Ogg Theora")},
                  {0, "OggS", SNDFILE_FORMAT("Ogg")},
                  {0, "caff", SNDFILE_FORMAT("CAF")},
                  {0, "NIST_1A", SNDFILE_FORMAT("NIST SPHERE")},
                  {0, "#!AMR", OTHER_FORMAT("AMR")},
                  {0, "#!SILK", OTHER_FORMAT("SILK")},
                  {1, "#!SILK", OTHER_FORMAT("SILK")},
                  {0, "\x30\x26\xb2\x75\x8e\x66", OTHER_FORMAT("WMA or WMV")},
                  {8, "AVI ", OTHER_FORMAT("AVI")},
                  {0, "FLV\1", OTHER_FORMAT("FLV")},
                  {0, ".RMF", OTHER_FORMAT("RealMedia")},
                  {0, "\x0b\x77", OTHER_FORMAT("AC-3")},
                  {0, "\x7f\xfe\x80\x01", OTHER_FORMAT("DTS")},
                  {0, "wvpk", OTHER_FORMAT("WavPack")},
                  {0, "MAC ", OTHER_FORMAT("Monkey's Audio")},
                  {0, "TTA1", OTHER_FORMAT("TTA")},
                  {0, "ajkg", OTHER_FORMAT("Shorten")},
                  {0, "DSD ", OTHER_FORMAT("DSF")},
                  {0, "MThd", OTHER_FORMAT("MIDI")},
                  {0, "#EXTM3U", OTHER_FORMAT("an M3U playlist")},
                  {0, "[playlist]", OTHER_FORMAT("a PLS playlist")},
                  {0, "ffconcat", OTHER_FORMAT("an FFmpeg playlist")},
                  {0, "\x1f\x8b\x08", OTHER_FORMAT("a gzip file")},
                  {0, "PK\3\4", OTHER_FORMAT("a ZIP archive")},
                  {0, "\x93NUMPY", OTHER_FORMAT("a NumPy array")}};

static bool has_adts_sync(input_bytes *input, int64_t at) {
    return (peek_number(input, at, 2, true) & 0xfff6) == 0xfff0;
}

/* Raw samples may begin like one frame, so a second must follow, unless the file ends first. */
static bool is_adts(input_bytes *input, int64_t start) {
    enum { HEAD_BYTES = 7 };
    const int64_t bytes = (int64_t)(peek_number(input, start + 3, 3, true) >> 5 & 0x1fff);
    return has_adts_sync(input, start) && bytes >= HEAD_BYTES &&
           (has_adts_sync(input, start + bytes) || !has_byte(input, start + bytes + 1));
}

static bool is_transport_stream(input_bytes *input, int64_t start) {
    enum { PACKET_BYTES = 188, PACKETS = 4 };
    for (int64_t i = 0; i < PACKETS; i++)
        if (!has_text(input, start + i * PACKET_BYTES, "G"))
            return false;
    return true;
}

const sound_format *find_sound_format(input_bytes *input, int64_t start) {
    static const sound_format tagged = {.name = "MP3", .reader = BY_SNDFILE},
                              transport = {.name = "an MPEG transport stream", .reader = BY_NOTHING},
                              program = {.name = "an MPEG program stream", .reader = BY_NOTHING};
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        if (has_text(input, start + signatures[i].at, signatures[i].text))
            return signatures[i].format;
    if (is_adts(input, start))
        return &adts;
    if (peek_number(input, start, 4, true) == 0x1ba)
        return &program;
    if (is_transport_stream(input, start))
        return &transport;
    return start > 0 ? &tagged : NULL;
}
