# Its own OpenCL calls take the place of the driver's in the backend.
if HAVE_OPENCL
check_PROGRAMS += tests/tools/command/auto_device
TESTS += tests/tools/command/auto_device
tests_tools_command_auto_device_CPPFLAGS = $(TOOL_TEST_CPPFLAGS) $(OPENCL_CFLAGS)
tests_tools_command_auto_device_LDADD = $(TOOL_TEST_LIBS)
tests_tools_command_auto_device_LDFLAGS = -export-dynamic
endif
