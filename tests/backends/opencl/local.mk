if HAVE_OPENCL
check_PROGRAMS += tests/backends/opencl/backend
TESTS += tests/backends/opencl/backend
tests_backends_opencl_backend_CPPFLAGS = $(TEST_CPPFLAGS)
tests_backends_opencl_backend_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/backends/opencl/jobs
TESTS += tests/backends/opencl/jobs
tests_backends_opencl_jobs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_backends_opencl_jobs_LDADD = $(TEST_LIBS)
endif
