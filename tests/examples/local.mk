EXAMPLE_TEST_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/examples
EXAMPLE_TEST_LIBS = examples/libcommand.la $(TASK_TEST_LIBS)

example_tests = \
	tests/examples/formats \
	tests/examples/npy \
	tests/examples/pnm
check_PROGRAMS += $(example_tests)
TESTS += $(example_tests)
EXTRA_DIST += tests/examples/picture_checks.h tests/examples/pictures tests/fuzz tests/install tests/support/leaks.supp




tests_examples_formats_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_formats_LDADD = $(EXAMPLE_TEST_LIBS)

tests_examples_npy_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_npy_LDADD = $(EXAMPLE_TEST_LIBS)

tests_examples_pnm_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_pnm_LDADD = $(EXAMPLE_TEST_LIBS)
