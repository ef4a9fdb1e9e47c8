check_LTLIBRARIES += tests/scheduler/libhelpers.la
tests_scheduler_libhelpers_la_SOURCES = \
	tests/scheduler/helpers.c \
	tests/scheduler/helpers.h \
	tests/scheduler/mock_device.c \
	tests/scheduler/mock_device.h \
	tests/scheduler/program.c \
	tests/scheduler/program.h
tests_scheduler_libhelpers_la_CPPFLAGS = $(TEST_CPPFLAGS)
SCHEDULER_TEST_LIBS = tests/scheduler/libhelpers.la $(TEST_LIBS) $(LIBUV_LIBS)

SCHEDULER_TESTS = \
	tests/scheduler/devices \
	tests/scheduler/random_programs
check_PROGRAMS += $(SCHEDULER_TESTS)
TESTS += $(SCHEDULER_TESTS)

tests_scheduler_devices_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_random_programs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_random_programs_LDADD = $(SCHEDULER_TEST_LIBS)
