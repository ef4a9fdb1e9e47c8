if HAVE_MPI
bin_PROGRAMS += ceria-fft-mpi
ceria_fft_mpi_CPPFLAGS = $(PROGRAM_CPPFLAGS) $(WITH_MPI_CPPFLAGS)
ceria_fft_mpi_LDADD = tools/libfft.la tools/libcommand.la $(WITH_MPI_LIBS)
ceria_fft_mpi_LDFLAGS = -static
ceria_fft_mpi_SOURCES = \
	tools/fft_mpi/main.c \
	tools/fft_mpi/spread_files.h \
	tools/fft_mpi/spread_filtering.c tools/fft_mpi/spread_filtering.h \
	tools/fft_mpi/spread_input.c \
	tools/fft_mpi/spread_output.c \
	tools/fft_mpi/spread_page.c \
	tools/fft_mpi/rank_steps.c tools/fft_mpi/rank_steps.h
endif
