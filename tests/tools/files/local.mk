EXTRA_DIST += tests/tools/files/picture_checks.h tests/tools/files/pictures

check_PROGRAMS += tests/tools/files/formats
TESTS += tests/tools/files/formats
tests_tools_files_formats_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_files_formats_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/files/npy
TESTS += tests/tools/files/npy
tests_tools_files_npy_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_files_npy_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/files/pnm
TESTS += tests/tools/files/pnm
tests_tools_files_pnm_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_files_pnm_LDADD = $(TOOL_TEST_LIBS)
