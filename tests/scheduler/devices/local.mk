DEVICE_TESTS = \
	tests/scheduler/devices/cache \
	tests/scheduler/devices/memory \
	tests/scheduler/devices/plugins \
	tests/scheduler/devices/random_programs \
	tests/scheduler/devices/random_volumes \
	tests/scheduler/devices/streaming \
	tests/scheduler/devices/waiting
if HAVE_STATIC
DEVICE_TESTS += tests/scheduler/devices/placement
endif
check_PROGRAMS += $(DEVICE_TESTS) tests/scheduler/devices/flawed.so
TESTS += $(DEVICE_TESTS)

check_LTLIBRARIES += tests/scheduler/devices/libkernels.la
tests_scheduler_devices_libkernels_la_SOURCES = tests/scheduler/devices/kernels.c tests/scheduler/devices/kernels.h
tests_scheduler_devices_libkernels_la_CPPFLAGS = $(TEST_CPPFLAGS)
DEVICE_TEST_LIBS = tests/scheduler/devices/libkernels.la $(SCHEDULER_TEST_LIBS)

tests_scheduler_devices_cache_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_cache_LDADD = $(DEVICE_TEST_LIBS)
tests_scheduler_devices_memory_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_memory_LDADD = $(DEVICE_TEST_LIBS)
tests_scheduler_devices_placement_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/scheduler
tests_scheduler_devices_placement_LDFLAGS = -static
tests_scheduler_devices_placement_LDADD = $(DEVICE_TEST_LIBS)
tests_scheduler_devices_plugins_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_plugins_LDADD = $(DEVICE_TEST_LIBS)
tests_scheduler_devices_random_programs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_random_programs_LDADD = $(DEVICE_TEST_LIBS)
tests_scheduler_devices_random_volumes_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_random_volumes_LDADD = $(DEVICE_TEST_LIBS)
tests_scheduler_devices_streaming_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_streaming_LDADD = $(DEVICE_TEST_LIBS)
tests_scheduler_devices_waiting_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_waiting_LDADD = $(DEVICE_TEST_LIBS)

tests_scheduler_devices_flawed_so_SOURCES = tests/scheduler/devices/flawed.c tests/scheduler/mock_device.c
tests_scheduler_devices_flawed_so_CPPFLAGS = $(TEST_CPPFLAGS)
tests_scheduler_devices_flawed_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_scheduler_devices_flawed_so_LINK = $(LINK_PLUGIN)

# The example backend is built as a stranger would: against the installed headers, with no library.
check_DATA = tests/scheduler/devices/plugins.d/cell.so
header_stage = $(abs_builddir)/tests/scheduler/devices/plugins.d/stage
tests/scheduler/devices/plugins.d/cell.so: examples/backend/cell.c $(include_HEADERS) $(ceriainclude_HEADERS)
	$(AM_V_at)$(MAKE) -s $(AM_MAKEFLAGS) DESTDIR='$(header_stage)' \
		install-includeHEADERS install-ceriaincludeHEADERS >/dev/null
	$(AM_V_CCLD)$(LINK_PLUGIN) -fPIC -I'$(header_stage)$(includedir)' $(srcdir)/examples/backend/cell.c
	$(AM_V_at)rm -r '$(header_stage)'
CLEANFILES += tests/scheduler/devices/plugins.d/cell.so
