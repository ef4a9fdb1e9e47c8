if HAVE_SNDFILE
bin_PROGRAMS += ceria-speech
ceria_speech_CPPFLAGS = $(PROGRAM_CPPFLAGS) $(SNDFILE_CFLAGS) $(SOXR_CFLAGS) $(FFMPEG_CFLAGS)
ceria_speech_LDADD = tools/libcommand.la $(SNDFILE_LIBS) $(SOXR_LIBS)
ceria_speech_LDFLAGS = -static
ceria_speech_SOURCES = \
	tools/speech/canvas.c tools/speech/canvas.h \
	tools/speech/containers.c tools/speech/containers.h \
	tools/speech/decimal.c tools/speech/decimal.h \
	tools/speech/decoder.c tools/speech/decoder.h \
	tools/speech/extraction.c tools/speech/extraction.h \
	tools/speech/feature_file.c tools/speech/feature_file.h \
	tools/speech/feature_options.c tools/speech/feature_options.h \
	tools/speech/file_keys.c tools/speech/file_keys.h \
	tools/speech/input_bytes.c tools/speech/input_bytes.h \
	tools/speech/kaldi_config.c tools/speech/kaldi_config.h \
	tools/speech/links.c tools/speech/links.h \
	tools/speech/many_sounds.c tools/speech/many_sounds.h \
	tools/speech/overview.c tools/speech/overview.h \
	tools/speech/plot.c tools/speech/plot.h \
	tools/speech/recordings.c tools/speech/recordings.h \
	tools/speech/shell_command.c tools/speech/shell_command.h \
	tools/speech/sound.c tools/speech/sound.h \
	tools/speech/sound_formats.c tools/speech/sound_formats.h \
	tools/speech/specifiers.c tools/speech/specifiers.h \
	tools/speech/speech_settings.c tools/speech/speech_settings.h \
	tools/speech/text_lines.c tools/speech/text_lines.h \
	tools/speech/utterances.c tools/speech/utterances.h \
	tools/speech/warnings.c tools/speech/warnings.h \
	tools/speech/plain_header.c tools/speech/plain_header.h \
	tools/speech/whole_clip.c tools/speech/whole_clip.h \
	tools/speech/main.c \
	tools/speech/ffmpeg.h tools/speech/resampler.h
if HAVE_FFMPEG
ceria_speech_SOURCES += tools/speech/ffmpeg.c
else
ceria_speech_SOURCES += tools/speech/ffmpeg_absent.c
endif
if HAVE_SOXR
ceria_speech_SOURCES += tools/speech/resampler.c
else
ceria_speech_SOURCES += tools/speech/resampler_absent.c
endif
$(ceria_speech_OBJECTS): config.h
endif
