PROGRAM_CPPFLAGS = $(AM_CPPFLAGS) $(LIBUV_CFLAGS) -I$(srcdir)/examples

# What the signal-processing programs share: their options and their files.
noinst_LTLIBRARIES += examples/libcommand.la
examples_libcommand_la_CPPFLAGS = $(PROGRAM_CPPFLAGS) $(GRAPHICSMAGICK_CFLAGS)
examples_libcommand_la_LIBADD = libceria-tasks.la libceria.la $(LIBUV_LIBS) -lm
examples_libcommand_la_SOURCES = \
	examples/command/batch.c examples/command/batch.h \
	examples/command/batch_names.c examples/command/batch_names.h \
	examples/command/counts.h \
	examples/command/options.c examples/command/options.h \
	examples/command/progress.c examples/command/progress.h \
	examples/command/run.c examples/command/run.h \
	examples/files/bytes.c examples/files/bytes.h \
	examples/files/formats.c examples/files/formats.h \
	examples/files/magick.h \
	examples/files/npy.c examples/files/npy.h \
	examples/files/npy_header.c examples/files/npy_header.h \
	examples/files/output.c examples/files/output.h \
	examples/files/picture.c examples/files/picture.h \
	examples/files/pnm.c examples/files/pnm.h
if HAVE_GRAPHICSMAGICK
examples_libcommand_la_SOURCES += examples/files/magick.c examples/files/peek.c examples/files/peek.h
else
examples_libcommand_la_SOURCES += examples/files/magick_absent.c
endif

# Ceria's own libraries are linked in. Otherwise the program in the build folder would be libtool's
# shell script, which takes longer to start than a small picture takes to filter.
bin_PROGRAMS += ceria-fft
ceria_fft_CPPFLAGS = $(PROGRAM_CPPFLAGS)
ceria_fft_LDADD = examples/libfft.la examples/libcommand.la
ceria_fft_LDFLAGS = -static
ceria_fft_SOURCES = examples/fft/main.c examples/fft/many.c examples/fft/many.h

# What it shares with ceria-fft-mpi.
noinst_LTLIBRARIES += examples/libfft.la
examples_libfft_la_CPPFLAGS = $(PROGRAM_CPPFLAGS)
examples_libfft_la_SOURCES = \
	examples/fft/bands.c examples/fft/bands.h \
	examples/fft/by_channel.c examples/fft/by_channel.h \
	examples/fft/classic.c examples/fft/classic.h \
	examples/fft/filtering.c examples/fft/filtering.h \
	examples/fft/kernel_file.c examples/fft/kernel_file.h \
	examples/fft/settings.c examples/fft/settings.h \
	examples/fft/spectrum.c examples/fft/spectrum.h \
	examples/fft/strips.c examples/fft/strips.h \
	examples/fft/preparing.c examples/fft/preparing.h \
	examples/fft/to_pixels.c examples/fft/to_pixels.h

EXTRA_DIST += examples/fft/pictures

include examples/ceria/local.mk
include examples/fft_mpi/local.mk
include examples/scheduler/local.mk
include examples/wavelet/local.mk
include examples/speech/local.mk
