bin_PROGRAMS += ceria-wavelet
ceria_wavelet_CPPFLAGS = $(PROGRAM_CPPFLAGS)
ceria_wavelet_CFLAGS = $(AM_CFLAGS) -fno-math-errno -fno-trapping-math
ceria_wavelet_LDADD = examples/libcommand.la
ceria_wavelet_LDFLAGS = -static
ceria_wavelet_SOURCES = \
	examples/wavelet/channels.c examples/wavelet/channels.h \
	examples/wavelet/decomposing.c \
	examples/wavelet/denoising.c \
	examples/wavelet/folder.c examples/wavelet/folder.h \
	examples/wavelet/main.c examples/wavelet/wavelet_settings.h \
	examples/wavelet/mosaic.c examples/wavelet/mosaic.h \
	examples/wavelet/recipe.c examples/wavelet/recipe.h \
	examples/wavelet/shrinkage.c examples/wavelet/shrinkage.h \
	examples/wavelet/signal_file.c examples/wavelet/signal_file.h
