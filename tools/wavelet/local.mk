bin_PROGRAMS += ceria-wavelet
ceria_wavelet_CPPFLAGS = $(PROGRAM_CPPFLAGS)
ceria_wavelet_CFLAGS = $(AM_CFLAGS) -fno-math-errno -fno-trapping-math
ceria_wavelet_LDADD = tools/libcommand.la
ceria_wavelet_LDFLAGS = -static
ceria_wavelet_SOURCES = \
	tools/wavelet/channels.c tools/wavelet/channels.h \
	tools/wavelet/decomposing.c \
	tools/wavelet/denoising.c \
	tools/wavelet/folder.c tools/wavelet/folder.h \
	tools/wavelet/main.c tools/wavelet/wavelet_settings.h \
	tools/wavelet/mosaic.c tools/wavelet/mosaic.h \
	tools/wavelet/noise.c tools/wavelet/noise.h \
	tools/wavelet/page_records.c tools/wavelet/page_records.h \
	tools/wavelet/manifest.c tools/wavelet/manifest.h \
	tools/wavelet/shrinkage.c tools/wavelet/shrinkage.h \
	tools/wavelet/signal_file.c tools/wavelet/signal_file.h
