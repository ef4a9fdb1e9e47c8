check_LTLIBRARIES += tests/libreference.la
tests_libreference_la_SOURCES = \
	tests/tasks/pictures.c \
	tests/tasks/pictures.h \
	tests/tasks/reference.c \
	tests/tasks/reference.h
tests_libreference_la_CPPFLAGS = $(TEST_CPPFLAGS)

TASK_TEST_LIBS = tests/libreference.la libceria-tasks.la $(TEST_LIBS)

check_PROGRAMS += tests/tasks/filter_accuracy tests/tasks/filter_calls
TESTS += tests/tasks/filter_accuracy tests/tasks/filter_calls
tests_tasks_filter_accuracy_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_filter_accuracy_LDADD = $(TASK_TEST_LIBS)
tests_tasks_filter_calls_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_filter_calls_LDADD = $(TASK_TEST_LIBS)
