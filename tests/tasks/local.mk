check_LTLIBRARIES += tests/libreference.la
tests_libreference_la_SOURCES = \
	tests/tasks/pictures.c \
	tests/tasks/pictures.h \
	tests/tasks/plain_transform.h \
	tests/tasks/reference.c \
	tests/tasks/reference.h \
	tests/tasks/transform_reference.c \
	tests/tasks/transform_reference.h
tests_libreference_la_CPPFLAGS = $(TEST_CPPFLAGS)

TASK_TEST_LIBS = tests/libreference.la libceria-tasks.la $(TEST_LIBS)

TASK_TESTS = \
	tests/tasks/filter_accuracy \
	tests/tasks/filter_calls \
	tests/tasks/transform_accuracy \
	tests/tasks/runs_in_recordings \
	tests/tasks/transform_calls \
	tests/tasks/unchecked_spawns
check_PROGRAMS += $(TASK_TESTS)
TESTS += $(TASK_TESTS)
tests_tasks_filter_accuracy_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_filter_accuracy_LDADD = $(TASK_TEST_LIBS)
tests_tasks_filter_calls_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_filter_calls_LDADD = $(TASK_TEST_LIBS)
tests_tasks_transform_accuracy_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_transform_accuracy_LDADD = $(TASK_TEST_LIBS)
tests_tasks_transform_calls_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_transform_calls_LDADD = $(TASK_TEST_LIBS)
tests_tasks_runs_in_recordings_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_runs_in_recordings_LDADD = $(TASK_TEST_LIBS)
tests_tasks_unchecked_spawns_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_unchecked_spawns_LDADD = $(TASK_TEST_LIBS)
