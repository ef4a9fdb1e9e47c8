#include "speech/ffmpeg.h"

#include "config.h"
#include "files/bytes.h"
#include "files/shared_library.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <pthread.h>

/* ---- The libraries ---- */

/* libavformat brings the other two with it. */
/* clang-format off */
#define FFMPEG_FUNCTIONS(X) \
    X(av_find_input_format) X(av_read_frame) X(avformat_alloc_context) X(avformat_close_input) \
    X(avformat_open_input) X(avio_alloc_context) X(avio_context_free) \
    X(av_packet_alloc) X(av_packet_free) X(av_packet_unref) X(avcodec_alloc_context3) X(avcodec_find_decoder) \
    X(avcodec_free_context) X(avcodec_get_name) X(avcodec_open2) X(avcodec_parameters_to_context) \
    X(avcodec_receive_frame) X(avcodec_send_packet) \
    X(av_fast_malloc) X(av_frame_alloc) X(av_frame_free) X(av_free) X(av_get_packed_sample_fmt) \
    X(av_log_set_callback) X(av_malloc) X(av_strdup) X(av_strerror)
/* clang-format on */

static struct { FFMPEG_FUNCTIONS(FUNCTION_POINTER) } ffmpeg;
static ceria_error load_error;

/* The first error that FFmpeg has logged on this thread since it was cleared. That says more than the code
 * which a call returns, and it is all that the Matroska demuxer says of a cut. */
static _Thread_local char logged[160];

static __attribute__((format(printf, 3, 0))) void keep_error(void *context, int level, const char *format,
                                                             va_list arguments) {
    (void)context;
    if (level > AV_LOG_ERROR || logged[0])
        return;
    vsnprintf(logged, sizeof logged, format, arguments);
    logged[strcspn(logged, "\n")] = '\0';
}

static const char *cause_of(int code) {
    if (!logged[0])
        ffmpeg.av_strerror(code, logged, sizeof logged);
    return logged;
}

static void load(void) {
    if (load_library(FFMPEG_LIBRARY, FFMPEG_FUNCTIONS(FUNCTION_NAME), &ffmpeg, &load_error) == CERIA_OK)
        ffmpeg.av_log_set_callback(keep_error);
}

/* ---- Opening ---- */

struct ffmpeg_reader {
    AVIOContext *bytes;
    AVFormatContext *demuxer;
    AVCodecContext *decoder;
    AVPacket *packet;
    AVFrame *frame;
    int track;
    float *samples;
    unsigned samples_bytes;
};

static int read_input(void *input, uint8_t *bytes, int room) {
    const size_t count = take_input(input, bytes, smaller_size((size_t)room, await_input(input, 1)));
    return count ? (int)count : AVERROR_EOF;
}

static int64_t seek_file(void *opaque, int64_t offset, int whence) {
    input_bytes *const input = opaque;
    if (whence == AVSEEK_SIZE)
        return input->end - input->origin;
    return whence == SEEK_SET && seek_input(input, offset) ? offset : AVERROR(EINVAL);
}

static int refuse_to_open(AVFormatContext *demuxer, AVIOContext **bytes, const char *name, int flags,
                          AVDictionary **options) {
    (void)demuxer, (void)bytes, (void)name, (void)flags, (void)options;
    return AVERROR(EPERM);
}

/* Only MP4 may seek, so that a file and a pipe take the same course through the other demuxers. */
static int open_demuxer(ffmpeg_reader *reader, input_bytes *input, const sound_format *format) {
    enum { BUFFER_BYTES = 1 << 15 };
    const AVInputFormat *const kind = ffmpeg.av_find_input_format(format->demuxer);
    if (!kind) /* FFmpeg would then guess */
        return AVERROR_DEMUXER_NOT_FOUND;
    uint8_t *const buffer = ffmpeg.av_malloc(BUFFER_BYTES);
    if (buffer)
        reader->bytes = ffmpeg.avio_alloc_context(buffer, BUFFER_BYTES, 0, input, read_input, NULL,
                                                  format->is_mp4 ? seek_file : NULL);
    if (!reader->bytes)
        ffmpeg.av_free(buffer);
    if (!reader->bytes || !(reader->demuxer = ffmpeg.avformat_alloc_context()) ||
        !(reader->demuxer->protocol_whitelist = ffmpeg.av_strdup("none")))
        return AVERROR(ENOMEM);
    reader->demuxer->pb = reader->bytes;
    reader->demuxer->io_open = refuse_to_open;
    /* These formats hold whole frames, and a parser would hide that the last one is cut off. */
    reader->demuxer->flags |= AVFMT_FLAG_CUSTOM_IO | AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
    return ffmpeg.avformat_open_input(&reader->demuxer, "", kind, NULL);
}

/* The default track of sound, or else the first. */
static AVStream *choose_track(const AVFormatContext *demuxer) {
    AVStream *chosen = NULL;
    for (unsigned i = 0; i < demuxer->nb_streams; i++) {
        AVStream *const track = demuxer->streams[i];
        track->discard = AVDISCARD_ALL;
        if (track->codecpar->codec_type == AVMEDIA_TYPE_AUDIO &&
            (!chosen || track->disposition & ~chosen->disposition & AV_DISPOSITION_DEFAULT))
            chosen = track;
    }
    if (chosen)
        chosen->discard = AVDISCARD_DEFAULT;
    return chosen;
}

static const AVCodec *find_allowed_decoder(enum AVCodecID codec) {
    static const enum AVCodecID allowed[] = {
        AV_CODEC_ID_AAC,       AV_CODEC_ID_ALAC,      AV_CODEC_ID_OPUS,      AV_CODEC_ID_VORBIS,
        AV_CODEC_ID_FLAC,      AV_CODEC_ID_MP3,       AV_CODEC_ID_AC3,       AV_CODEC_ID_EAC3,
        AV_CODEC_ID_AMR_NB,    AV_CODEC_ID_AMR_WB,    AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S16BE,
        AV_CODEC_ID_PCM_S24LE, AV_CODEC_ID_PCM_S24BE, AV_CODEC_ID_PCM_S32LE, AV_CODEC_ID_PCM_S32BE,
        AV_CODEC_ID_PCM_F32LE, AV_CODEC_ID_PCM_F32BE};
    for (size_t i = 0; i < sizeof allowed / sizeof *allowed; i++)
        if (allowed[i] == codec)
            return ffmpeg.avcodec_find_decoder(codec);
    return NULL;
}

static int open_codec(ffmpeg_reader *reader, AVStream *track, const AVCodec *codec) {
    if (!(reader->decoder = ffmpeg.avcodec_alloc_context3(codec)) ||
        !(reader->packet = ffmpeg.av_packet_alloc()) || !(reader->frame = ffmpeg.av_frame_alloc()))
        return AVERROR(ENOMEM);
    int code = ffmpeg.avcodec_parameters_to_context(reader->decoder, track->codecpar);
    reader->track = track->index;
    reader->decoder->pkt_timebase = track->time_base;
    reader->decoder->thread_count = 1;
    code = code < 0 ? code : ffmpeg.avcodec_open2(reader->decoder, codec, NULL);
    /* The demuxer counts the padding at the end by this, and Opus is decoded at another rate than its
     * track's. */
    track->codecpar->sample_rate = reader->decoder->sample_rate;
    return code;
}

ceria_status open_ffmpeg(ffmpeg_reader **reader, input_bytes *input, const sound_format *format,
                         ceria_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (load_error.status != CERIA_OK)
        return report_missing_library(format->name, "FFmpeg", &load_error, error);
    if (!(*reader = allocate_zeros(sizeof **reader, error)))
        return error->status;
    logged[0] = '\0';
    int code = open_demuxer(*reader, input, format);
    if (code >= 0) {
        AVStream *const track = choose_track((*reader)->demuxer);
        if (!track)
            return ceria_set_error(error, CERIA_INVALID, "this %s file has no sound track", format->name);
        const AVCodec *const codec = find_allowed_decoder(track->codecpar->codec_id);
        if (!codec)
            return ceria_set_error(
                error, CERIA_INVALID,
                "the sound of this %s file is coded as %s, which cannot be read; convert it "
                "to WAV or FLAC",
                format->name, ffmpeg.avcodec_get_name(track->codecpar->codec_id));
        code = open_codec(*reader, track, codec);
    }
    return code >= 0 ? CERIA_OK
                     : ceria_set_error(error, CERIA_INVALID, "the sound cannot be read as %s: %s",
                                       format->name, cause_of(code));
}

void close_ffmpeg(ffmpeg_reader *reader) {
    if (!reader)
        return;
    ffmpeg.av_free(reader->samples);
    ffmpeg.av_frame_free(&reader->frame);
    ffmpeg.av_packet_free(&reader->packet);
    ffmpeg.avcodec_free_context(&reader->decoder);
    ffmpeg.avformat_close_input(&reader->demuxer);
    if (reader->bytes)
        ffmpeg.av_free(reader->bytes->buffer);
    ffmpeg.avio_context_free(&reader->bytes);
    free(reader);
}

/* ---- Reading ---- */

/* Gives the decoder the track's next packet, or tells it of the end. Returns the damage, if there is any. */
static const char *feed_decoder(ffmpeg_reader *reader) {
    AVPacket *const packet = reader->packet;
    int code;
    do {
        ffmpeg.av_packet_unref(packet);
        code = ffmpeg.av_read_frame(reader->demuxer, packet);
    } while (code >= 0 && (packet->stream_index != reader->track || packet->size == 0));
    if (code >= 0 && packet->flags & AV_PKT_FLAG_CORRUPT)
        return "a frame is incomplete";
    const bool is_damaged = logged[0] || (code < 0 && code != AVERROR_EOF);
    const int sent = ffmpeg.avcodec_send_packet(reader->decoder, code >= 0 ? packet : NULL);
    return is_damaged || sent < 0 ? cause_of(code < 0 ? code : sent) : NULL;
}

static ceria_status convert_frame(ffmpeg_reader *reader, ffmpeg_piece *piece, ceria_error *error) {
    const AVFrame *const frame = reader->frame;
    const enum AVSampleFormat type = ffmpeg.av_get_packed_sample_fmt(frame->format);
    if ((type != AV_SAMPLE_FMT_FLT && type != AV_SAMPLE_FMT_S16 && type != AV_SAMPLE_FMT_S32) ||
        frame->sample_rate <= 0 || frame->ch_layout.nb_channels <= 0)
        return ceria_set_error(error, CERIA_INVALID, "its decoder gives samples of an unknown kind");
    const size_t channels = (size_t)frame->ch_layout.nb_channels, count = (size_t)frame->nb_samples;
    ffmpeg.av_fast_malloc(&reader->samples, &reader->samples_bytes, channels * count * sizeof(float));
    if (!reader->samples)
        return ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory");
    const bool is_planar = type != frame->format;
    for (size_t channel = 0; channel < channels; channel++) {
        const void *const plane = frame->extended_data[is_planar ? channel : 0];
        for (size_t i = 0; i < count; i++) {
            const size_t to = i * channels + channel, from = is_planar ? i : to;
            reader->samples[to] = type == AV_SAMPLE_FMT_FLT ? ((const float *)plane)[from]
                                  : type == AV_SAMPLE_FMT_S16
                                      ? (float)((const int16_t *)plane)[from] * 0x1p-15F
                                      : (float)((const int32_t *)plane)[from] * 0x1p-31F;
        }
    }
    *piece = (ffmpeg_piece){
        .samples = reader->samples, .frames = count, .rate = frame->sample_rate, .channels = (int)channels};
    return CERIA_OK;
}

ceria_status read_ffmpeg(ffmpeg_reader *reader, ffmpeg_piece *piece, ceria_error *error) {
    *piece = (ffmpeg_piece){.frames = 0};
    for (int code = 0; code != AVERROR_EOF && !piece->damage;) {
        logged[0] = '\0';
        code = ffmpeg.avcodec_receive_frame(reader->decoder, reader->frame);
        if (code >= 0 && reader->frame->nb_samples > 0)
            return convert_frame(reader, piece, error);
        if (code == AVERROR(EAGAIN))
            piece->damage = feed_decoder(reader);
        else if (code < 0 && code != AVERROR_EOF)
            piece->damage = cause_of(code);
    }
    return CERIA_OK;
}
