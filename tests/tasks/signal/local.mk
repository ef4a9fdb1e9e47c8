check_LTLIBRARIES += tests/tasks/signal/libtrials.la
tests_tasks_signal_libtrials_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_signal_libtrials_la_SOURCES = \
	tests/tasks/signal/signal_definitions.c \
	tests/tasks/signal/signal_trials.c tests/tasks/signal/signal_trials.h

check_PROGRAMS += tests/tasks/signal/accuracy
TESTS += tests/tasks/signal/accuracy
tests_tasks_signal_accuracy_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_signal_accuracy_LDADD = tests/tasks/signal/libtrials.la $(TASK_TEST_LIBS)
EXTRA_DIST += tests/tasks/signal/scipy_vectors.py tests/tasks/signal/scipy_vectors.txt

check_PROGRAMS += tests/tasks/signal/calls
TESTS += tests/tasks/signal/calls
tests_tasks_signal_calls_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_signal_calls_LDADD = tests/tasks/signal/libtrials.la $(TASK_TEST_LIBS)

TESTS += tests/tasks/signal/against_scipy.sh
EXTRA_DIST += tests/tasks/signal/against_scipy.py tests/tasks/signal/against_scipy.sh

if HAVE_OPENCL
check_PROGRAMS += tests/tasks/signal/on_device
TESTS += tests/tasks/signal/on_device
tests_tasks_signal_on_device_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_signal_on_device_LDADD = tests/tasks/signal/libtrials.la $(TASK_TEST_LIBS)
endif
