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

# Automake would pack what a folder in EXTRA_DIST has in the build tree too, and what tools have left in it. So those
# folders are packed anew, from the source alone. bench is not even listed, because the peers are installed in its twin.
LEFTOVERS = __pycache__ .*_cache *.egg-info build *.whl .deps .libs .dirstamp *.o *.lo *.so *.log *.trs *~
dist-hook:
	set -f; for folder in bench $(EXTRA_DIST); do \
		test -d "$(srcdir)/$$folder" || continue; \
		rm -rf "$(distdir)/$$folder"; \
		tar -C "$(srcdir)" $$(printf ' --exclude=%s' $(LEFTOVERS) $(EXTRA_PROGRAMS) $(check_PROGRAMS)) -cf - "$$folder" | \
			tar -C "$(distdir)" -xf - && chmod -R u+w "$(distdir)/$$folder" || exit 1; \
	done

include scheduler/local.mk
include backends/opencl/local.mk
include mpi/local.mk
include tasks/local.mk
include tools/local.mk
include examples/local.mk
include tests/local.mk
include bench/local.mk
include docs/local.mk
