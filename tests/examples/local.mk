check_PROGRAMS += tests/examples/fft_filter
TESTS += tests/examples/fft_filter
tests_examples_fft_filter_CPPFLAGS = $(TEST_CPPFLAGS)
tests_examples_fft_filter_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/examples/scheduler_examples
TESTS += tests/examples/scheduler_examples
tests_examples_scheduler_examples_CPPFLAGS = $(TEST_CPPFLAGS)
tests_examples_scheduler_examples_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/examples/signal_examples
TESTS += tests/examples/signal_examples
tests_examples_signal_examples_CPPFLAGS = $(TEST_CPPFLAGS)
tests_examples_signal_examples_LDADD = $(TEST_LIBS)

TESTS += tests/examples/docs.sh tests/examples/tiled_gemm.sh
EXTRA_DIST += tests/examples/docs.sh tests/examples/tiled_gemm.sh
AM_TESTS_ENVIRONMENT = export CC='$(CC)' \
	DOCS_LINK='$(LIBTOOL) --quiet --tag=CC --mode=link $(CC) -no-install $(AM_CPPFLAGS) $(LIBUV_CFLAGS) -Wall -Werror $(CFLAGS) $(LDFLAGS)' \
	DOCS_MPI='$(DOCS_MPI)' \
	DOCS_LIBS='libceria-tasks.la libceria.la $(LIBUV_LIBS) $(PTHREAD_CFLAGS) -lm';

clean-local:
	rm -rf tests/examples/docs.programs tests/scratch-*
