lib_LTLIBRARIES += libceria-tasks.la
pkgconfig_DATA += tasks/ceria-tasks.pc
ceriainclude_HEADERS += tasks/include/ceria/edges.h tasks/include/ceria/filter.h

libceria_tasks_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tasks -Itasks
libceria_tasks_la_LIBADD = libceria.la -lm
libceria_tasks_la_LDFLAGS = -no-undefined -version-info $(LIBRARY_VERSION)
libceria_tasks_la_SOURCES = \
	tasks/common/arguments.h \
	tasks/common/arena.c \
	tasks/common/arena.h \
	tasks/fft/cpu/line/design.c \
	tasks/common/isa.h \
	tasks/fft/cpu/line/plan.h \
	tasks/fft/roots.c \
	tasks/fft/roots.h \
	tasks/fft/cpu/line/tables.c \
	tasks/filter/check.c \
	tasks/filter/check.h \
	tasks/filter/cpu/cpu_engine.c \
	tasks/filter/cpu/cpu_engine.h \
	tasks/filter/cpu/plan.h \
	tasks/filter/cpu/ranks.c \
	tasks/filter/cpu/tables.c \
	tasks/filter/mirror_order.h \
	tasks/filter/engine.h \
	tasks/filter/filter.c \
	tasks/filter/alpha.c \
	tasks/filter/alpha.h \
	tasks/filter/finite.c \
	tasks/filter/finite.h \
	tasks/filter/steps.c \
	tasks/filter/steps.h \
	tasks/filter/work.h \
	tasks/filter/stretch.c \
	tasks/filter/stretch.h \
	tasks/filter/gain.c \
	tasks/filter/gain.h \
	tasks/filter/level.h \
	tasks/filter/reach.c \
	tasks/filter/samples.h \
	tasks/filter/cpu/thin.c \
	tasks/common/any_device.c \
	tasks/common/any_device.h \
	tasks/common/plan.c \
	tasks/common/plan.h \
	tasks/common/plan_calls.c \
	tasks/common/plan_work.c \
	tasks/common/plan_work.h \
	tasks/common/sizes.h

include tasks/device.mk
include tasks/fft/local.mk
include tasks/vector.mk
include tasks/reduce/local.mk
include tasks/reshape/local.mk
include tasks/wavelet/local.mk
