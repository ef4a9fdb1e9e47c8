noinst_PROGRAMS += examples/bitonic-sort examples/edit-distance examples/event-loop examples/heat \
	examples/phase-correlation examples/read-files examples/word-count

examples_bitonic_sort_SOURCES = examples/scheduler/bitonic_sort.c
examples_bitonic_sort_LDADD = libceria.la

noinst_PROGRAMS += examples/conjugate-gradients examples/deconvolve examples/diffusion examples/histogram \
	examples/n-body

examples_conjugate_gradients_SOURCES = examples/scheduler/conjugate_gradients.c
examples_conjugate_gradients_LDADD = libceria.la

examples_histogram_SOURCES = examples/scheduler/histogram.c
examples_histogram_LDADD = libceria.la

examples_n_body_SOURCES = examples/scheduler/n_body.c
examples_n_body_LDADD = libceria.la -lm

examples_deconvolve_SOURCES = examples/scheduler/deconvolve.c
examples_deconvolve_LDADD = libceria-tasks.la libceria.la -lm

examples_diffusion_SOURCES = examples/scheduler/diffusion.c
examples_diffusion_LDADD = libceria.la -lm

examples_edit_distance_SOURCES = examples/scheduler/edit_distance.c examples/scheduler/whole_file.h
examples_edit_distance_LDADD = libceria.la

examples_event_loop_SOURCES = examples/scheduler/event_loop.c examples/scheduler/arguments.h
examples_event_loop_CPPFLAGS = $(AM_CPPFLAGS) $(LIBUV_CFLAGS)
examples_event_loop_LDADD = libceria.la $(LIBUV_LIBS)

examples_heat_SOURCES = examples/scheduler/heat.c examples/scheduler/arguments.h examples/scheduler/opening.h
examples_heat_LDADD = libceria.la -lm

examples_phase_correlation_SOURCES = examples/scheduler/phase_correlation.c
examples_phase_correlation_LDADD = libceria-tasks.la libceria.la -lm

examples_read_files_SOURCES = examples/scheduler/read_files.c
examples_read_files_CPPFLAGS = $(AM_CPPFLAGS) $(LIBUV_CFLAGS)
examples_read_files_LDADD = libceria.la $(LIBUV_LIBS)

examples_word_count_SOURCES = examples/scheduler/word_count.c
examples_word_count_LDADD = libceria.la

if HAVE_LAPACKE
noinst_PROGRAMS += examples/cholesky
examples_cholesky_SOURCES = examples/scheduler/cholesky.c examples/scheduler/arguments.h
examples_cholesky_CPPFLAGS = $(AM_CPPFLAGS) $(LAPACKE_CFLAGS)
examples_cholesky_LDADD = libceria.la $(LAPACKE_LIBS) -lm
endif

# The same sources, opened on MPI.
if HAVE_MPI
noinst_PROGRAMS += examples/conjugate-gradients-mpi
examples_conjugate_gradients_mpi_SOURCES = examples/scheduler/conjugate_gradients.c
examples_conjugate_gradients_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(WITH_MPI_CPPFLAGS) -DON_MPI
examples_conjugate_gradients_mpi_LDADD = $(WITH_MPI_LIBS)

noinst_PROGRAMS += examples/diffusion-mpi
examples_diffusion_mpi_SOURCES = examples/scheduler/diffusion.c
examples_diffusion_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(WITH_MPI_CPPFLAGS) -DON_MPI
examples_diffusion_mpi_LDADD = $(WITH_MPI_LIBS) -lm

noinst_PROGRAMS += examples/heat-mpi
examples_heat_mpi_SOURCES = examples/scheduler/heat.c
examples_heat_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(WITH_MPI_CPPFLAGS) -DON_MPI
examples_heat_mpi_LDADD = $(WITH_MPI_LIBS) -lm

if HAVE_LAPACKE
noinst_PROGRAMS += examples/cholesky-mpi
examples_cholesky_mpi_SOURCES = examples/scheduler/cholesky.c
examples_cholesky_mpi_CPPFLAGS = $(examples_cholesky_CPPFLAGS) $(WITH_MPI_CPPFLAGS) -DON_MPI
examples_cholesky_mpi_LDADD = $(WITH_MPI_LIBS) $(LAPACKE_LIBS) -lm
endif
endif
