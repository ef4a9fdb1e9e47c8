check_PROGRAMS += tests/tasks/common/runs_in_recordings
TESTS += tests/tasks/common/runs_in_recordings
tests_tasks_common_runs_in_recordings_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_common_runs_in_recordings_LDADD = $(TASK_TEST_LIBS)

check_PROGRAMS += tests/tasks/common/conformance
TESTS += tests/tasks/common/conformance
tests_tasks_common_conformance_SOURCES = tests/tasks/common/conformance.c \
	tests/tasks/common/families.c tests/tasks/common/families.h
if HAVE_OPENCL
tests_tasks_common_conformance_CPPFLAGS = $(TEST_CPPFLAGS) -DHAS_OPENCL=1
else
tests_tasks_common_conformance_CPPFLAGS = $(TEST_CPPFLAGS)
endif
tests_tasks_common_conformance_LDADD = $(TASK_TEST_LIBS) $(PTHREAD_LIBS)

check_PROGRAMS += tests/tasks/common/machine
TESTS += tests/tasks/common/machine
tests_tasks_common_machine_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_common_machine_LDADD = $(TASK_TEST_LIBS)

check_PROGRAMS += tests/tasks/common/unchecked_spawns
TESTS += tests/tasks/common/unchecked_spawns
tests_tasks_common_unchecked_spawns_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_common_unchecked_spawns_LDADD = $(TASK_TEST_LIBS)

if HAVE_OPENCL
check_PROGRAMS += tests/tasks/common/arrays_on_device
TESTS += tests/tasks/common/arrays_on_device
tests_tasks_common_arrays_on_device_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_common_arrays_on_device_LDADD = tests/tasks/reduce/libtrials.la tests/tasks/reshape/libtrials.la $(TASK_TEST_LIBS)

TESTS += tests/tasks/common/arrays_simulated.sh
EXTRA_DIST += tests/tasks/common/arrays_simulated.sh
endif
