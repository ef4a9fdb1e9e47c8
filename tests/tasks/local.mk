check_LTLIBRARIES += tests/libreference.la
tests_libreference_la_SOURCES = tests/tasks/reference.c tests/tasks/reference.h
tests_libreference_la_CPPFLAGS = $(TEST_CPPFLAGS)

TASK_TEST_LIBS = tests/libreference.la libceria-tasks.la $(TEST_LIBS)
