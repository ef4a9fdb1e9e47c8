if HAVE_MPI
lib_LTLIBRARIES += libceria-mpi.la
pkgconfig_DATA += mpi/ceria-mpi.pc
ceriainclude_HEADERS += mpi/include/ceria/mpi.h

WITH_MPI_CPPFLAGS = -I$(srcdir)/mpi/include $(MPI_CFLAGS)
WITH_MPI_LIBS = libceria-mpi.la libceria.la $(MPI_LIBS)
DOCS_MPI = $(WITH_MPI_CPPFLAGS) $(WITH_MPI_LIBS)

libceria_mpi_la_SOURCES = \
	mpi/accumulators.c \
	mpi/checkpoints.c \
	mpi/collectives.c \
	mpi/distribution.c \
	mpi/async_jobs.c \
	mpi/eviction.c \
	mpi/group.h \
	mpi/messages.c \
	mpi/init.c \
	mpi/recent_jobs.c \
	mpi/replays.c \
	mpi/progress.c \
	mpi/progress.h \
	mpi/tags.c \
	mpi/waits.c
libceria_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(WITH_MPI_CPPFLAGS)
libceria_mpi_la_LIBADD = libceria.la $(MPI_LIBS) $(PTHREAD_LIBS)
libceria_mpi_la_LDFLAGS = -no-undefined -version-info $(LIBRARY_VERSION)
endif
