ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -DISA_COUNT=$(ISA_COUNT) -I$(srcdir)/scheduler/include -I$(srcdir)/tasks/include
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARNING_CFLAGS) $(PTHREAD_CFLAGS)

ceriaincludedir = $(includedir)/ceria

# Each folder's local.mk adds to these.
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
include_HEADERS =
ceriainclude_HEADERS =
pkgconfig_DATA =
TESTS =
BUILT_SOURCES =
CLEANFILES = $(BUILT_SOURCES) $(EXTRA_PROGRAMS)
EXTRA_DIST = README.md bootstrap docs scripts

include scheduler/local.mk
include backends/opencl/local.mk
include mpi/local.mk
include tasks/local.mk
include tools/local.mk
include examples/local.mk
include tests/local.mk
include bench/local.mk
include docs/local.mk
