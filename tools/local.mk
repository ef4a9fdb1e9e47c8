PROGRAM_CPPFLAGS = $(AM_CPPFLAGS) $(LIBUV_CFLAGS) -I$(srcdir)/tools

# What the signal-processing programs share: their options, and running a batch of files.
noinst_LTLIBRARIES += tools/libcommand.la
tools_libcommand_la_CPPFLAGS = $(PROGRAM_CPPFLAGS)
tools_libcommand_la_LIBADD = tools/libfiles.la libceria-tasks.la libceria.la $(LIBUV_LIBS) -lm
tools_libcommand_la_SOURCES = \
	tools/command/batch.c tools/command/batch.h \
	tools/command/batch_names.c tools/command/batch_names.h \
	tools/command/counts.h \
	tools/command/options.c tools/command/options.h \
	tools/command/progress.c tools/command/progress.h \
	tools/command/run.c tools/command/run.h

# Ceria's own libraries are linked in. Otherwise the program in the build folder would be libtool's
# shell script, which takes longer to start than a small picture takes to filter.
bin_PROGRAMS += ceria-fft
ceria_fft_CPPFLAGS = $(PROGRAM_CPPFLAGS)
ceria_fft_LDADD = tools/libfft.la tools/libcommand.la
ceria_fft_LDFLAGS = -static
ceria_fft_SOURCES = \
	tools/fft/main.c \
	tools/fft/bands.c tools/fft/bands.h \
	tools/fft/many.c tools/fft/many.h \
	tools/fft/pipeline.c tools/fft/pipeline.h \
	tools/fft/workspace.c tools/fft/workspace.h

# What it shares with ceria-fft-mpi.
noinst_LTLIBRARIES += tools/libfft.la
tools_libfft_la_CPPFLAGS = $(PROGRAM_CPPFLAGS) -I$(srcdir)/examples
tools_libfft_la_SOURCES = \
	examples/fft/classic.c examples/fft/classic.h \
	tools/fft/by_channel.c tools/fft/by_channel.h \
	tools/fft/filtering.c tools/fft/filtering.h \
	tools/fft/halo.c tools/fft/halo.h \
	tools/fft/kernel_file.c tools/fft/kernel_file.h \
	tools/fft/notch.c tools/fft/notch.h \
	tools/fft/peaks.c tools/fft/peaks.h \
	tools/fft/result_range.c tools/fft/result_range.h \
	tools/fft/settings.c tools/fft/settings.h \
	tools/fft/spectrum.c tools/fft/spectrum.h

include tools/files/local.mk
include tools/ceria/local.mk
include tools/fft_mpi/local.mk
include tools/wavelet/local.mk
include tools/speech/local.mk
