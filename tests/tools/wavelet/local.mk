EXTRA_DIST += tests/tools/wavelet/version_1

check_PROGRAMS += tests/tools/wavelet/command
TESTS += tests/tools/wavelet/command
tests_tools_wavelet_command_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_wavelet_command_LDADD = $(TOOL_TEST_LIBS)
