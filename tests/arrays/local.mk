check_LTLIBRARIES += tests/arrays/libtrials.la
tests_arrays_libtrials_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_arrays_libtrials_la_SOURCES = \
	tests/arrays/reduce_trials.c \
	tests/arrays/reduce_trials.h \
	tests/arrays/reshape_trials.c \
	tests/arrays/reshape_trials.h
ARRAY_TEST_LIBS = tests/arrays/libtrials.la libceria-tasks.la $(TEST_LIBS)

check_PROGRAMS += tests/arrays/reduce tests/arrays/reshape
TESTS += tests/arrays/reduce tests/arrays/reshape
tests_arrays_reduce_CPPFLAGS = $(TEST_CPPFLAGS)
tests_arrays_reduce_LDADD = $(ARRAY_TEST_LIBS)
tests_arrays_reshape_CPPFLAGS = $(TEST_CPPFLAGS)
tests_arrays_reshape_LDADD = $(ARRAY_TEST_LIBS)

EXTRA_DIST += tests/arrays/oclgrind.sh
if HAVE_OPENCL
check_PROGRAMS += tests/arrays/on_device
TESTS += tests/arrays/on_device tests/arrays/oclgrind.sh
tests_arrays_on_device_CPPFLAGS = $(TEST_CPPFLAGS)
tests_arrays_on_device_LDADD = $(ARRAY_TEST_LIBS)
endif
