TOOL_TEST_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/tools
TOOL_TEST_LIBS = tools/libcommand.la $(TASK_TEST_LIBS)

include tests/tools/command/local.mk
include tests/tools/fft/local.mk
include tests/tools/files/local.mk
include tests/tools/speech/local.mk
include tests/tools/wavelet/local.mk
