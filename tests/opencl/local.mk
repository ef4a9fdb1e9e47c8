if HAVE_OPENCL
check_PROGRAMS += tests/opencl/backend
TESTS += tests/opencl/backend
# Static, to reach the backend's table, which the shared library hides.
tests_opencl_backend_SOURCES = tests/opencl/backend.c
tests_opencl_backend_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/scheduler
tests_opencl_backend_LDADD = $(TEST_LIBS)
tests_opencl_backend_LDFLAGS = -static
endif
