check_LTLIBRARIES += tests/tasks/wavelet/libtrials.la
tests_tasks_wavelet_libtrials_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_wavelet_libtrials_la_SOURCES = \
	tests/tasks/wavelet/definitions.c tests/tasks/wavelet/definitions.h \
	tests/tasks/wavelet/wavelet_trials.c tests/tasks/wavelet/wavelet_trials.h

check_PROGRAMS += tests/tasks/wavelet/accuracy
TESTS += tests/tasks/wavelet/accuracy
tests_tasks_wavelet_accuracy_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_wavelet_accuracy_LDADD = tests/tasks/wavelet/libtrials.la $(TASK_TEST_LIBS)

check_PROGRAMS += tests/tasks/wavelet/calls
TESTS += tests/tasks/wavelet/calls
tests_tasks_wavelet_calls_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/tasks
tests_tasks_wavelet_calls_LDADD = tests/tasks/wavelet/libtrials.la $(TASK_TEST_LIBS)

if HAVE_OPENCL
check_PROGRAMS += tests/tasks/wavelet/on_device
TESTS += tests/tasks/wavelet/on_device
tests_tasks_wavelet_on_device_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_wavelet_on_device_LDADD = tests/tasks/wavelet/libtrials.la $(TASK_TEST_LIBS)

TESTS += tests/tasks/wavelet/simulated.sh
EXTRA_DIST += tests/tasks/wavelet/simulated.sh
endif
