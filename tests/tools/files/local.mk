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

check_PROGRAMS += tests/tools/files/output
TESTS += tests/tools/files/output
tests_tools_files_output_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_files_output_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/files/pages
TESTS += tests/tools/files/pages
tests_tools_files_pages_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_files_pages_LDADD = $(TOOL_TEST_LIBS)

if HAVE_LIBTIFF
check_PROGRAMS += tests/tools/files/tiff
TESTS += tests/tools/files/tiff
tests_tools_files_tiff_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_files_tiff_LDADD = $(TOOL_TEST_LIBS)
endif

if HAVE_LIBVIPS
check_PROGRAMS += tests/tools/files/libvips
TESTS += tests/tools/files/libvips
tests_tools_files_libvips_CPPFLAGS = $(TOOL_TEST_CPPFLAGS) $(LIBVIPS_CFLAGS)
tests_tools_files_libvips_LDADD = $(TOOL_TEST_LIBS)
endif
