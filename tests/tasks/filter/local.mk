check_PROGRAMS += tests/tasks/filter/accuracy
TESTS += tests/tasks/filter/accuracy
tests_tasks_filter_accuracy_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_filter_accuracy_LDADD = $(TASK_TEST_LIBS)

check_PROGRAMS += tests/tasks/filter/calls
TESTS += tests/tasks/filter/calls
tests_tasks_filter_calls_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_filter_calls_LDADD = $(TASK_TEST_LIBS)

check_PROGRAMS += tests/tasks/filter/awkward
TESTS += tests/tasks/filter/awkward
tests_tasks_filter_awkward_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_filter_awkward_LDADD = $(TASK_TEST_LIBS)

if HAVE_OPENCL
check_PROGRAMS += tests/tasks/filter/on_device
TESTS += tests/tasks/filter/on_device
tests_tasks_filter_on_device_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_filter_on_device_LDADD = tests/tasks/fft/libtrials.la $(TASK_TEST_LIBS)
endif
