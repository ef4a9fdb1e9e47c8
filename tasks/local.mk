lib_LTLIBRARIES += libceria-tasks.la
pkgconfig_DATA += tasks/ceria-tasks.pc
ceriainclude_HEADERS += tasks/include/ceria/filter.h

libceria_tasks_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tasks -Itasks
libceria_tasks_la_LIBADD = libceria.la -lm
libceria_tasks_la_LDFLAGS = -no-undefined -version-info 0:0:0
libceria_tasks_la_SOURCES = \
	tasks/filter/engine.h \
	tasks/filter/gain.c \
	tasks/filter/gain.h

include tasks/device.mk
