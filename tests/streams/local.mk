STREAM_TESTS = tests/streams/banks tests/streams/pipelines
check_PROGRAMS += $(STREAM_TESTS)
TESTS += $(STREAM_TESTS)

tests_streams_banks_CPPFLAGS = $(TEST_CPPFLAGS)
tests_streams_banks_LDADD = $(SCHEDULER_TEST_LIBS)
tests_streams_pipelines_CPPFLAGS = $(TEST_CPPFLAGS)
tests_streams_pipelines_LDADD = $(SCHEDULER_TEST_LIBS)
