lib_LTLIBRARIES += libceria.la
pkgconfig_DATA += scheduler/ceria.pc
include_HEADERS += scheduler/include/ceria.h
ceriainclude_HEADERS += \
	scheduler/include/ceria/backend.h \
	scheduler/include/ceria/kernel.h \
	scheduler/include/ceria/kernel_macros.h \
	scheduler/include/ceria/layer.h \
	scheduler/include/ceria/ranks.h \
	scheduler/include/ceria/status.h \
	scheduler/include/ceria/task.h

libceria_la_SOURCES = scheduler/opening.c scheduler/scheduler.c scheduler/scheduler.h
libceria_la_CFLAGS = $(AM_CFLAGS) $(LIBUV_CFLAGS)
libceria_la_LIBADD = $(LIBUV_LIBS) $(PTHREAD_LIBS)
libceria_la_LDFLAGS = -no-undefined -version-info 0:0:0
