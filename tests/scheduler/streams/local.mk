STREAM_TESTS = tests/scheduler/streams/banks tests/scheduler/streams/pipelines
check_PROGRAMS += $(STREAM_TESTS)
TESTS += $(STREAM_TESTS)

tests_scheduler_streams_banks_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_streams_banks_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_streams_pipelines_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_streams_pipelines_LDADD = $(SCHEDULER_TEST_LIBS)
