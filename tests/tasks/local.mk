check_LTLIBRARIES += tests/libreference.la
tests_libreference_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_libreference_la_SOURCES = \
	tests/tasks/fft/plain_transform.h \
	tests/tasks/fft/axes_reference.c tests/tasks/fft/axes_reference.h \
	tests/tasks/fft/transform_reference.c tests/tasks/fft/transform_reference.h \
	tests/tasks/filter/pictures.c tests/tasks/filter/pictures.h \
	tests/tasks/filter/reference.c tests/tasks/filter/reference.h

TASK_TEST_LIBS = tests/libreference.la libceria-tasks.la $(TEST_LIBS)

include tests/tasks/cases/local.mk
include tests/tasks/classic/local.mk
include tests/tasks/common/local.mk
include tests/tasks/fft/local.mk
include tests/tasks/convolution/local.mk
include tests/tasks/filter/local.mk
include tests/tasks/reduce/local.mk
include tests/tasks/reshape/local.mk
include tests/tasks/signal/local.mk
include tests/tasks/speech/local.mk
include tests/tasks/wavelet/local.mk
