check_PROGRAMS += tests/scheduler/trace/reports
TESTS += tests/scheduler/trace/reports
tests_scheduler_trace_reports_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_trace_reports_LDADD = $(SCHEDULER_TEST_LIBS)
