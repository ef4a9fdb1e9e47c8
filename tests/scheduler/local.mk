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
	tests/scheduler/jobs \
	tests/scheduler/refusals \
	tests/scheduler/buffers \
	tests/scheduler/crowds \
	tests/scheduler/ranges \
	tests/scheduler/failures \
	tests/scheduler/nesting \
	tests/scheduler/callbacks \
	tests/scheduler/graphs \
	tests/scheduler/fusion \
	tests/scheduler/lifetime \
	tests/scheduler/devices \
	tests/scheduler/random_programs \
	tests/scheduler/internals \
	tests/scheduler/shortages
check_PROGRAMS += $(SCHEDULER_TESTS)
TESTS += $(SCHEDULER_TESTS)

tests_scheduler_jobs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_jobs_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_refusals_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_refusals_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_buffers_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_buffers_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_ranges_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_ranges_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_failures_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_failures_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_nesting_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_nesting_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_callbacks_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_callbacks_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_graphs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_graphs_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_fusion_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_fusion_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_lifetime_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_lifetime_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_devices_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_random_programs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_random_programs_LDADD = $(SCHEDULER_TEST_LIBS)

# These three are static, to reach what the shared library hides.
tests_scheduler_crowds_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/scheduler
tests_scheduler_crowds_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_crowds_LDFLAGS = -static
tests_scheduler_internals_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/scheduler
tests_scheduler_internals_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_internals_LDFLAGS = -static
tests_scheduler_shortages_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_shortages_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_shortages_LDFLAGS = -static \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=strdup,--wrap=free \
	-Wl,--wrap=mmap,--wrap=munmap,--wrap=pthread_create

TESTS += tests/scheduler/sleep_model
EXTRA_DIST += tests/scheduler/sleep_model tests/scheduler/sleep.pml
