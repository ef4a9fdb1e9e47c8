TEST_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS) -I$(srcdir)/tests \
	-DSOURCE_DIR='"$(abs_srcdir)"' -DBUILD_DIR='"$(abs_builddir)"'
TEST_LIBS = tests/libsupport.la libceria.la $(CHECK_LIBS) -lm

check_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support/allocations.h tests/support/main.c tests/support/random.h tests/support/suite.h \
	tests/support/shell.c tests/support/shell.h
tests_libsupport_la_CPPFLAGS = $(TEST_CPPFLAGS)

EXTRA_DIST += tests/fuzz tests/install tests/support/leaks.supp tests/support/sanitizer_ignore.txt

include tests/scheduler/local.mk
include tests/backends/opencl/local.mk
include tests/tasks/local.mk
include tests/tools/local.mk
include tests/examples/local.mk
include tests/mpi/local.mk
include tests/python/local.mk
