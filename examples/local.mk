EXTRA_DIST += examples/backend examples/fft/pictures

noinst_PROGRAMS += examples/fft-filter
examples_fft_filter_SOURCES = examples/fft/main.c examples/fft/pgm.c examples/fft/pgm.h examples/fft/classic.c examples/fft/classic.h
examples_fft_filter_LDADD = libceria-tasks.la libceria.la -lm

noinst_PROGRAMS += examples/eight-bit-features
examples_eight_bit_features_SOURCES = examples/speech/eight_bit_features.c
examples_eight_bit_features_LDADD = libceria-tasks.la libceria.la -lm

if HAVE_OPENCL
if HAVE_CLBLAST
noinst_PROGRAMS += examples/tiled-gemm
examples_tiled_gemm_SOURCES = examples/native/tiled_gemm.c
examples_tiled_gemm_CPPFLAGS = $(AM_CPPFLAGS) $(CLBLAST_CFLAGS) $(OPENCL_CFLAGS)
examples_tiled_gemm_LDADD = libceria.la $(CLBLAST_LIBS)
endif
endif

include examples/scheduler/local.mk
include examples/signal/local.mk
