noinst_PROGRAMS += examples/eight-bit-features
examples_eight_bit_features_SOURCES = examples/speech/eight_bit_features.c
examples_eight_bit_features_LDADD = libceria-tasks.la libceria.la -lm

if HAVE_SNDFILE
bin_PROGRAMS += ceria-speech
ceria_speech_CPPFLAGS = $(PROGRAM_CPPFLAGS) $(SNDFILE_CFLAGS) $(SOXR_CFLAGS)
ceria_speech_LDADD = examples/libcommand.la $(SNDFILE_LIBS) $(SOXR_LIBS)
ceria_speech_LDFLAGS = -static
ceria_speech_SOURCES = \
	examples/speech/canvas.c examples/speech/canvas.h \
	examples/speech/containers.c examples/speech/containers.h \
	examples/speech/decimal.c examples/speech/decimal.h \
	examples/speech/decoder.c examples/speech/decoder.h \
	examples/speech/extraction.c examples/speech/extraction.h \
	examples/speech/feature_file.c examples/speech/feature_file.h \
	examples/speech/feature_options.c examples/speech/feature_options.h \
	examples/speech/input_bytes.c examples/speech/input_bytes.h \
	examples/speech/links.c examples/speech/links.h \
	examples/speech/many_sounds.c examples/speech/many_sounds.h \
	examples/speech/overview.c examples/speech/overview.h \
	examples/speech/plot.c examples/speech/plot.h \
	examples/speech/sound.c examples/speech/sound.h \
	examples/speech/speech_settings.c examples/speech/speech_settings.h \
	examples/speech/wav_header.c examples/speech/wav_header.h \
	examples/speech/whole_clip.c examples/speech/whole_clip.h \
	examples/speech/main.c \
	examples/speech/resampler.h
if HAVE_SOXR
ceria_speech_SOURCES += examples/speech/resampler.c
else
ceria_speech_SOURCES += examples/speech/resampler_absent.c
endif
endif
