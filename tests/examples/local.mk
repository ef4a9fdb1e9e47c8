EXAMPLE_TEST_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/examples
EXAMPLE_TEST_LIBS = examples/libcommand.la $(TASK_TEST_LIBS)

example_tests = \
	tests/examples/ceria_fft_batch \
	tests/examples/ceria_fft_kernel \
	tests/examples/ceria_fft_manners \
	tests/examples/ceria_fft_results \
	tests/examples/classic_tasks \
	tests/examples/formats \
	tests/examples/npy \
	tests/examples/pnm \
	tests/examples/scheduler_examples
check_PROGRAMS += $(example_tests)
TESTS += $(example_tests)
EXTRA_DIST += tests/examples/picture_checks.h tests/examples/pictures tests/fuzz tests/install \
	tests/support/leaks.supp tests/support/sanitizer_ignore.txt

tests_examples_ceria_fft_batch_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_ceria_fft_batch_LDADD = $(EXAMPLE_TEST_LIBS)

tests_examples_ceria_fft_kernel_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_ceria_fft_kernel_LDADD = $(EXAMPLE_TEST_LIBS)

tests_examples_ceria_fft_manners_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_ceria_fft_manners_LDADD = $(EXAMPLE_TEST_LIBS)

tests_examples_ceria_fft_results_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_ceria_fft_results_LDADD = $(EXAMPLE_TEST_LIBS)

tests_examples_classic_tasks_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_classic_tasks_LDADD = $(EXAMPLE_TEST_LIBS)

tests_examples_formats_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_formats_LDADD = $(EXAMPLE_TEST_LIBS)

tests_examples_npy_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_npy_LDADD = $(EXAMPLE_TEST_LIBS)

tests_examples_pnm_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_examples_pnm_LDADD = $(EXAMPLE_TEST_LIBS)

tests_examples_scheduler_examples_CPPFLAGS = $(TEST_CPPFLAGS)
tests_examples_scheduler_examples_LDADD = $(TEST_LIBS)

TESTS += tests/examples/docs.sh
EXTRA_DIST += tests/examples/docs.sh
AM_TESTS_ENVIRONMENT = export CC='$(CC)' \
	DOCS_LINK='$(LIBTOOL) --quiet --tag=CC --mode=link $(CC) -no-install $(AM_CPPFLAGS) $(LIBUV_CFLAGS) -Wall -Werror $(CFLAGS) $(LDFLAGS)' \
	DOCS_MPI='$(DOCS_MPI)' \
	DOCS_LIBS='libceria-tasks.la libceria.la $(LIBUV_LIBS) $(PTHREAD_CFLAGS) -lm';

clean-local:
	rm -rf tests/examples/docs.programs tests/scratch-*
