if HAVE_OPENCL
check_PROGRAMS += tests/backends/opencl/backend
TESTS += tests/backends/opencl/backend
tests_backends_opencl_backend_CPPFLAGS = $(TEST_CPPFLAGS)
tests_backends_opencl_backend_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/backends/opencl/jobs
TESTS += tests/backends/opencl/jobs
tests_backends_opencl_jobs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_backends_opencl_jobs_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/backends/opencl/accumulators
TESTS += tests/backends/opencl/accumulators
tests_backends_opencl_accumulators_CPPFLAGS = $(TEST_CPPFLAGS)
tests_backends_opencl_accumulators_LDADD = $(SCHEDULER_TEST_LIBS)

check_PROGRAMS += tests/backends/opencl/atomics
TESTS += tests/backends/opencl/atomics
tests_backends_opencl_atomics_SOURCES = tests/scheduler/core/atomics.c
tests_backends_opencl_atomics_CPPFLAGS = $(TEST_CPPFLAGS) -DDEVICE='"opencl"'
tests_backends_opencl_atomics_LDADD = $(SCHEDULER_TEST_LIBS)

check_PROGRAMS += tests/backends/opencl/native
TESTS += tests/backends/opencl/native
tests_backends_opencl_native_CPPFLAGS = $(TEST_CPPFLAGS) $(OPENCL_CFLAGS)
tests_backends_opencl_native_LDADD = $(SCHEDULER_TEST_LIBS) $(OPENCL_LIBS)

check_PROGRAMS += tests/backends/opencl/discrete_gpu.so
tests_backends_opencl_discrete_gpu_so_SOURCES = tests/backends/opencl/discrete_gpu.c tests/backends/opencl/interpose.h
tests_backends_opencl_discrete_gpu_so_CFLAGS = $(AM_CFLAGS) -fPIC $(OPENCL_CFLAGS)
tests_backends_opencl_discrete_gpu_so_LINK = $(LINK_PLUGIN)

# Its own OpenCL calls take the place of the driver's in the backend.
check_PROGRAMS += tests/backends/opencl/driver_rules
TESTS += tests/backends/opencl/driver_rules
tests_backends_opencl_driver_rules_CPPFLAGS = $(TEST_CPPFLAGS) $(OPENCL_CFLAGS)
tests_backends_opencl_driver_rules_LDADD = libceria-tasks.la $(TEST_LIBS)
tests_backends_opencl_driver_rules_LDFLAGS = -export-dynamic

# For bench/gpu/spills.
EXTRA_PROGRAMS += tests/backends/opencl/sources.so
tests_backends_opencl_sources_so_SOURCES = tests/backends/opencl/sources.c \
	backends/opencl/c_text.c backends/opencl/source.c
nodist_tests_backends_opencl_sources_so_SOURCES = backends/opencl/prelude.c
tests_backends_opencl_sources_so_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/backends
tests_backends_opencl_sources_so_CFLAGS = $(AM_CFLAGS) -fPIC $(OPENCL_CFLAGS)
tests_backends_opencl_sources_so_LINK = $(LINK_PLUGIN)

# The tests that use OpenCL's first device, or the one that CERIA_OPENCL_DEVICE chooses.
OPENCL_TESTS = \
	tests/scheduler/devices/random_volumes \
	tests/backends/opencl/accumulators \
	tests/backends/opencl/atomics \
	tests/backends/opencl/backend \
	tests/backends/opencl/driver_rules \
	tests/backends/opencl/jobs \
	tests/backends/opencl/native \
	tests/examples/tiled_gemm.sh \
	tests/scheduler/devices/cache \
	tests/scheduler/devices/random_programs \
	tests/tasks/cases/cases.sh \
	tests/tasks/classic/classic_tasks \
	tests/tasks/common/arrays_on_device \
	tests/tasks/fft/on_device \
	tests/tasks/filter/on_device \
	tests/tasks/signal/on_device \
	tests/tasks/speech/fixed_point \
	tests/tasks/speech/simulated \
	tests/tasks/wavelet/on_device

check-opencl: all
	./ceria devices
	./ceria check-backend opencl
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(OPENCL_TESTS)'
.PHONY: check-opencl
endif
