check_PROGRAMS += tests/tools/fft/batch
TESTS += tests/tools/fft/batch
tests_tools_fft_batch_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_fft_batch_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/fft/kernel
TESTS += tests/tools/fft/kernel
tests_tools_fft_kernel_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_fft_kernel_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/fft/manners
TESTS += tests/tools/fft/manners
tests_tools_fft_manners_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_fft_manners_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/fft/pages
TESTS += tests/tools/fft/pages
tests_tools_fft_pages_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_fft_pages_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/fft/ranges
TESTS += tests/tools/fft/ranges
tests_tools_fft_ranges_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_fft_ranges_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/fft/stripes
TESTS += tests/tools/fft/stripes
tests_tools_fft_stripes_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_fft_stripes_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/fft/results
TESTS += tests/tools/fft/results
tests_tools_fft_results_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_fft_results_LDADD = $(TOOL_TEST_LIBS)

EXTRA_DIST += tests/tools/fft/arrays.h
