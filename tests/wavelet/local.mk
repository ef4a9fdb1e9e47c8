check_LTLIBRARIES += tests/wavelet/libtrials.la
tests_wavelet_libtrials_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_wavelet_libtrials_la_SOURCES = \
	tests/wavelet/definitions.c tests/wavelet/definitions.h \
	tests/wavelet/wavelet_trials.c tests/wavelet/wavelet_trials.h
WAVELET_TEST_LIBS = tests/wavelet/libtrials.la libceria-tasks.la $(TEST_LIBS)

wavelet_tests = tests/wavelet/accuracy tests/wavelet/calls tests/wavelet/command
if HAVE_OPENCL
wavelet_tests += tests/wavelet/on_device
TESTS += tests/wavelet/simulated.sh
endif
check_PROGRAMS += $(wavelet_tests)
TESTS += $(wavelet_tests)
EXTRA_DIST += tests/wavelet/simulated.sh

tests_wavelet_accuracy_CPPFLAGS = $(TEST_CPPFLAGS)
tests_wavelet_accuracy_LDADD = $(WAVELET_TEST_LIBS)

tests_wavelet_calls_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/tasks
tests_wavelet_calls_LDADD = $(WAVELET_TEST_LIBS)

tests_wavelet_command_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_wavelet_command_LDADD = $(EXAMPLE_TEST_LIBS)

tests_wavelet_on_device_CPPFLAGS = $(TEST_CPPFLAGS)
tests_wavelet_on_device_LDADD = $(WAVELET_TEST_LIBS)
