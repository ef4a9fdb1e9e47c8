check_PROGRAMS += tests/tasks/classic/classic_tasks
TESTS += tests/tasks/classic/classic_tasks
tests_tasks_classic_classic_tasks_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tasks_classic_classic_tasks_LDADD = $(TOOL_TEST_LIBS)
