lib_LTLIBRARIES += libceria.la
pkgconfig_DATA += scheduler/ceria.pc
include_HEADERS += scheduler/include/ceria.h scheduler/include/ceria.hpp
ceriainclude_HEADERS += \
	scheduler/include/ceria/accumulate_macros.h \
	scheduler/include/ceria/atomics.h \
	scheduler/include/ceria/backend.h \
	scheduler/include/ceria/kernel.h \
	scheduler/include/ceria/kernel_macros.h \
	scheduler/include/ceria/layer.h \
	scheduler/include/ceria/library.h \
	scheduler/include/ceria/machine.h \
	scheduler/include/ceria/layer_support.h \
	scheduler/include/ceria/native.h \
	scheduler/include/ceria/ranks.h \
	scheduler/include/ceria/status.h \
	scheduler/include/ceria/task.h \
	scheduler/include/ceria/version.h

libceria_la_SOURCES = scheduler/init.c
libceria_la_CFLAGS = $(AM_CFLAGS) $(LIBUV_CFLAGS)
libceria_la_LIBADD = $(LIBUV_LIBS) $(PTHREAD_LIBS)
libceria_la_LDFLAGS = -no-undefined -version-info $(LIBRARY_VERSION)

# The layers, lowest first. A folder includes only folders that come before it.
include scheduler/base/local.mk
include scheduler/core/local.mk
include scheduler/trace/local.mk
include scheduler/devices/local.mk
include scheduler/fusion/local.mk
include scheduler/graphs/local.mk
include scheduler/streams/local.mk
include scheduler/ranks/local.mk
