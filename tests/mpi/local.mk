# Without MPI, this one is a skip.
TESTS += tests/mpi/found.sh
EXTRA_DIST += tests/mpi/found.sh

if HAVE_MPI
if HAVE_STATIC
check_PROGRAMS += tests/mpi/launches tests/mpi/scenarios
TESTS += tests/mpi/launches

tests_mpi_launches_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_mpi_launches_LDADD = $(TOOL_TEST_LIBS)

tests_mpi_scenarios_SOURCES = \
	tests/mpi/faults.c \
	tests/mpi/library.c \
	tests/mpi/model.c \
	tests/mpi/programs.c \
	tests/mpi/scenarios.c \
	tests/mpi/scenarios.h \
	tests/mpi/shortages.c \
	tests/mpi/traffic.c \
	tests/mpi/volumes.c \
	tests/scheduler/mock_device.c \
	tests/scheduler/program.c \
	tests/scheduler/volume_program.c
tests_mpi_scenarios_CPPFLAGS = $(TEST_CPPFLAGS) $(WITH_MPI_CPPFLAGS)
tests_mpi_scenarios_LDADD = libceria-tasks.la $(WITH_MPI_LIBS) $(CHECK_LIBS) -lm
tests_mpi_scenarios_LDFLAGS = -static -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
endif
endif
