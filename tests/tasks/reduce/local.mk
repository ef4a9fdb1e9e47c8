check_LTLIBRARIES += tests/tasks/reduce/libtrials.la
tests_tasks_reduce_libtrials_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_reduce_libtrials_la_SOURCES = \
	tests/tasks/reduce/reduce_trials.c tests/tasks/reduce/reduce_trials.h

check_PROGRAMS += tests/tasks/reduce/reduce
TESTS += tests/tasks/reduce/reduce
tests_tasks_reduce_reduce_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_reduce_reduce_LDADD = tests/tasks/reduce/libtrials.la tests/tasks/reshape/libtrials.la $(TASK_TEST_LIBS)
