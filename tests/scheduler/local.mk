check_LTLIBRARIES += tests/scheduler/libhelpers.la
tests_scheduler_libhelpers_la_SOURCES = \
	tests/scheduler/helpers.c \
	tests/scheduler/helpers.h \
	tests/scheduler/mock_device.c \
	tests/scheduler/mock_device.h \
	tests/scheduler/program.c \
	tests/scheduler/program.h \
	tests/scheduler/volume_program.c \
	tests/scheduler/volume_program.h
tests_scheduler_libhelpers_la_CPPFLAGS = $(TEST_CPPFLAGS)
SCHEDULER_TEST_LIBS = tests/scheduler/libhelpers.la $(TEST_LIBS) $(LIBUV_LIBS)

SCHEDULER_TESTS = \
	tests/scheduler/core/jobs \
	tests/scheduler/core/spawn_errors \
	tests/scheduler/core/accumulators \
	tests/scheduler/core/any_order \
	tests/scheduler/core/lists \
	tests/scheduler/core/atomics \
	tests/scheduler/core/bodies \
	tests/scheduler/core/detach \
	tests/scheduler/core/checking \
	tests/scheduler/core/mistakes \
	tests/scheduler/core/buffers \
	tests/scheduler/core/kernel_loops \
	tests/scheduler/core/ranges \
	tests/scheduler/core/volumes \
	tests/scheduler/core/failures \
	tests/scheduler/core/nesting \
	tests/scheduler/core/overlap \
	tests/scheduler/core/inheritance \
	tests/scheduler/core/callbacks \
	tests/scheduler/graphs/graphs \
	tests/scheduler/fusion/accumulation \
	tests/scheduler/fusion/fusion \
	tests/scheduler/core/lifetime \
	tests/scheduler/devices/devices \
	tests/scheduler/core/random_programs
if HAVE_STATIC
SCHEDULER_TESTS += \
	tests/scheduler/core/edge_counts \
	tests/scheduler/base/conflicts \
	tests/scheduler/base/internals \
	tests/scheduler/core/shortages
endif
check_PROGRAMS += $(SCHEDULER_TESTS)
TESTS += $(SCHEDULER_TESTS)

tests_scheduler_core_jobs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_jobs_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_spawn_errors_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_spawn_errors_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_mistakes_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_mistakes_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_checking_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_checking_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_detach_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_detach_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_bodies_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_bodies_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_accumulators_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_accumulators_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_any_order_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_any_order_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_lists_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_lists_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_atomics_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_atomics_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_buffers_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_buffers_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_kernel_loops_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_kernel_loops_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_ranges_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_ranges_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_volumes_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_volumes_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_failures_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_failures_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_nesting_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_nesting_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_overlap_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_overlap_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_inheritance_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_inheritance_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_callbacks_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_callbacks_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_graphs_graphs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_graphs_graphs_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_fusion_accumulation_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_fusion_accumulation_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_fusion_fusion_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_fusion_fusion_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_lifetime_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_lifetime_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_devices_devices_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_devices_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_random_programs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_random_programs_LDADD = $(SCHEDULER_TEST_LIBS)

# These are static, to reach what the shared library hides.
tests_scheduler_core_edge_counts_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/scheduler
tests_scheduler_core_edge_counts_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_edge_counts_LDFLAGS = -static
tests_scheduler_base_conflicts_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/scheduler
tests_scheduler_base_conflicts_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_base_conflicts_LDFLAGS = -static
tests_scheduler_base_internals_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/scheduler
tests_scheduler_base_internals_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_base_internals_LDFLAGS = -static
tests_scheduler_core_shortages_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_core_shortages_LDADD = $(SCHEDULER_TEST_LIBS)
tests_scheduler_core_shortages_LDFLAGS = -static \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=strdup,--wrap=free \
	-Wl,--wrap=mmap,--wrap=munmap,--wrap=pthread_create

TESTS += tests/scheduler/cpp/run
EXTRA_DIST += tests/scheduler/cpp

TESTS += tests/scheduler/core/vectorised
EXTRA_DIST += tests/scheduler/core/vectorised

TESTS += tests/scheduler/core/sleep_model
EXTRA_DIST += tests/scheduler/core/sleep_model tests/scheduler/core/sleep.pml

include tests/scheduler/trace/local.mk
include tests/scheduler/devices/local.mk
include tests/scheduler/streams/local.mk
