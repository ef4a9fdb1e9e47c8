check_PROGRAMS += tests/observe/reports
TESTS += tests/observe/reports
tests_observe_reports_CPPFLAGS = $(TEST_CPPFLAGS)
tests_observe_reports_LDADD = $(SCHEDULER_TEST_LIBS)
