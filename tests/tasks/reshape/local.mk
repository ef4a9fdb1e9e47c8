check_LTLIBRARIES += tests/tasks/reshape/libtrials.la
tests_tasks_reshape_libtrials_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_reshape_libtrials_la_SOURCES = \
	tests/tasks/reshape/reshape_trials.c tests/tasks/reshape/reshape_trials.h

check_PROGRAMS += tests/tasks/reshape/reshape
TESTS += tests/tasks/reshape/reshape
tests_tasks_reshape_reshape_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_reshape_reshape_LDADD = tests/tasks/reshape/libtrials.la $(TASK_TEST_LIBS)
