lib_LTLIBRARIES += libceria-tasks.la
pkgconfig_DATA += tasks/ceria-tasks.pc
ceriainclude_HEADERS += tasks/include/ceria/filter.h

libceria_tasks_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tasks -Itasks
libceria_tasks_la_LIBADD = libceria.la -lm
libceria_tasks_la_LDFLAGS = -no-undefined -version-info 0:0:0
libceria_tasks_la_SOURCES = \
	tasks/arguments.h \
	tasks/fft/arena.c \
	tasks/fft/arena.h \
	tasks/fft/design.c \
	tasks/fft/isa.c \
	tasks/fft/isa.h \
	tasks/fft/plan.h \
	tasks/fft/roots.c \
	tasks/fft/roots.h \
	tasks/fft/tables.c \
	tasks/filter/check.c \
	tasks/filter/check.h \
	tasks/filter/cpu.c \
	tasks/filter/cpu_engine.h \
	tasks/filter/cpu_plan.h \
	tasks/filter/cpu_shares.c \
	tasks/filter/engine.h \
	tasks/filter/filter.c \
	tasks/filter/finish.c \
	tasks/filter/finish.h \
	tasks/filter/gain.c \
	tasks/filter/gain.h \
	tasks/wraps.c \
	tasks/wraps.h \
	tasks/filter/level.h \
	tasks/filter/samples.h \
	tasks/filter/thin.c \
	tasks/refusal.h \
	tasks/sizes.h \
	tasks/spare.h

include tasks/device.mk
include tasks/transform/local.mk
include tasks/vector.mk
include tasks/reduce/local.mk
include tasks/reshape/local.mk
include tasks/wavelet/local.mk
