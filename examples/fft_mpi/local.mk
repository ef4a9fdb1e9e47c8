if HAVE_MPI
bin_PROGRAMS += ceria-fft-mpi
ceria_fft_mpi_CPPFLAGS = $(PROGRAM_CPPFLAGS) $(WITH_MPI_CPPFLAGS)
ceria_fft_mpi_LDADD = examples/libfft.la examples/libcommand.la $(WITH_MPI_LIBS)
ceria_fft_mpi_LDFLAGS = -static
ceria_fft_mpi_SOURCES = \
	examples/fft_mpi/main.c \
	examples/fft_mpi/spread_filtering.c examples/fft_mpi/spread_filtering.h \
	examples/fft_mpi/spread_input.c \
	examples/fft_mpi/spread_output.c \
	examples/fft_mpi/spread_picture.c examples/fft_mpi/spread_picture.h \
	examples/fft_mpi/rank_steps.c examples/fft_mpi/rank_steps.h
endif
