lib_LTLIBRARIES += libceria-tasks.la
pkgconfig_DATA += tasks/ceria-tasks.pc

libceria_tasks_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tasks -Itasks
libceria_tasks_la_LIBADD = libceria.la -lm
libceria_tasks_la_LDFLAGS = -no-undefined -version-info $(LIBRARY_VERSION)
libceria_tasks_la_SOURCES =

# OpenCL files, which are built into the library as text.
DEVICE_KERNELS =
EXTRA_DIST += $(DEVICE_KERNELS)
CLEANFILES += $(DEVICE_KERNELS:.cl=.c)
nodist_libceria_tasks_la_SOURCES = $(DEVICE_KERNELS:.cl=.c)

include tasks/vector.mk

include tasks/common/local.mk
include tasks/fft/local.mk
include tasks/convolution/local.mk
include tasks/filter/local.mk
include tasks/wavelet/local.mk
include tasks/speech/local.mk
include tasks/signal/local.mk
include tasks/reshape/local.mk
include tasks/reduce/local.mk
include tasks/classic/local.mk
