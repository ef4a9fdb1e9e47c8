EXTRA_DIST += tests/opencl/oclgrind.sh

if HAVE_OPENCL
check_PROGRAMS += tests/opencl/backend tests/opencl/jobs tests/opencl/transform tests/opencl/filter tests/opencl/simulated
TESTS += tests/opencl/backend tests/opencl/jobs tests/opencl/transform tests/opencl/filter tests/opencl/oclgrind.sh

tests_opencl_jobs_CPPFLAGS = $(TEST_CPPFLAGS)
tests_opencl_jobs_LDADD = $(TEST_LIBS)

tests_opencl_backend_CPPFLAGS = $(TEST_CPPFLAGS)
tests_opencl_backend_LDADD = $(TEST_LIBS)

check_LTLIBRARIES += tests/opencl/libtrials.la
tests_opencl_libtrials_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_opencl_libtrials_la_SOURCES = tests/opencl/trial.c tests/opencl/trial.h

# These are static, to reach the engines, which the shared libraries hide.
tests_opencl_transform_CPPFLAGS = $(TEST_CPPFLAGS)
tests_opencl_transform_LDADD = tests/opencl/libtrials.la $(TASK_TEST_LIBS)

tests_opencl_filter_CPPFLAGS = $(TEST_CPPFLAGS)
tests_opencl_filter_LDADD = tests/opencl/libtrials.la $(TASK_TEST_LIBS)

# Static, to ask the planner which methods the cases reach.
tests_opencl_simulated_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/tasks
tests_opencl_simulated_LDADD = tests/opencl/libtrials.la $(TASK_TEST_LIBS)
tests_opencl_simulated_LDFLAGS = -static
endif
