EXTRA_DIST += examples/backend examples/fft/pictures

noinst_PROGRAMS += examples/fft-filter
examples_fft_filter_SOURCES = examples/fft/main.c examples/fft/classic.c examples/fft/classic.h
examples_fft_filter_LDADD = libceria-tasks.la libceria.la -lm

noinst_PROGRAMS += examples/eight-bit-features
examples_eight_bit_features_SOURCES = examples/speech/eight_bit_features.c
examples_eight_bit_features_LDADD = libceria-tasks.la libceria.la -lm

include examples/scheduler/local.mk
