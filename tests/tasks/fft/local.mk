check_PROGRAMS += tests/tasks/fft/accuracy
TESTS += tests/tasks/fft/accuracy
tests_tasks_fft_accuracy_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_fft_accuracy_LDADD = $(TASK_TEST_LIBS)

check_PROGRAMS += tests/tasks/fft/calls
TESTS += tests/tasks/fft/calls
tests_tasks_fft_calls_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_fft_calls_LDADD = $(TASK_TEST_LIBS)

check_PROGRAMS += tests/tasks/fft/over_axes
TESTS += tests/tasks/fft/over_axes
tests_tasks_fft_over_axes_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_fft_over_axes_LDADD = $(TASK_TEST_LIBS)

if HAVE_OPENCL
check_LTLIBRARIES += tests/tasks/fft/libtrials.la
tests_tasks_fft_libtrials_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_fft_libtrials_la_SOURCES = \
	tests/tasks/fft/trial.c tests/tasks/fft/trial.h

check_PROGRAMS += tests/tasks/fft/on_device
TESTS += tests/tasks/fft/on_device
tests_tasks_fft_on_device_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_fft_on_device_LDADD = tests/tasks/fft/libtrials.la $(TASK_TEST_LIBS)

# Static, to ask the planner which methods the cases reach.
if HAVE_STATIC
check_PROGRAMS += tests/tasks/fft/simulated
tests_tasks_fft_simulated_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/tasks
tests_tasks_fft_simulated_LDADD = tests/tasks/fft/libtrials.la $(TASK_TEST_LIBS)
tests_tasks_fft_simulated_LDFLAGS = -static

TESTS += tests/tasks/fft/simulated.sh
EXTRA_DIST += tests/tasks/fft/simulated.sh
endif
endif
