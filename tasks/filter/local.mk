ceriainclude_HEADERS += tasks/include/ceria/filter.h

libceria_tasks_la_SOURCES += \
	tasks/filter/alpha.c \
	tasks/filter/alpha.h \
	tasks/filter/check.c \
	tasks/filter/check.h \
	tasks/filter/cpu/cpu_engine.c \
	tasks/filter/cpu/cpu_engine.h \
	tasks/filter/cpu/plan.h \
	tasks/filter/cpu/ranks.c \
	tasks/filter/cpu/tables.c \
	tasks/filter/cpu/thin.c \
	tasks/filter/device/device_engine.c \
	tasks/filter/device/kernels.c \
	tasks/filter/device/kernels.h \
	tasks/filter/engine.h \
	tasks/filter/filter.c \
	tasks/filter/finite.c \
	tasks/filter/finite.h \
	tasks/filter/gain.c \
	tasks/filter/gain.h \
	tasks/filter/level.h \
	tasks/filter/reach.c \
	tasks/filter/samples.h \
	tasks/filter/steps.c \
	tasks/filter/steps.h \
	tasks/filter/stretch.c \
	tasks/filter/stretch.h \
	tasks/filter/work.h

FLOAT_VECTOR_FILES += \
	tasks/filter/cpu/columns.c \
	tasks/filter/cpu/cosines.h \
	tasks/filter/cpu/passes.h \
	tasks/filter/cpu/pixels.c \
	tasks/filter/cpu/pixels.h \
	tasks/filter/cpu/planes.c \
	tasks/filter/cpu/planes.h \
	tasks/filter/cpu/rows.c \
	tasks/filter/cpu/spectrum.c \
	tasks/filter/cpu/spectrum.h \
	tasks/filter/cpu/thin_gains.c \
	tasks/filter/cpu/thin_gains.h \
	tasks/filter/cpu/thin_lines.c \
	tasks/filter/cpu/thin_lines.h

DEVICE_KERNELS += \
	tasks/filter/device/columns.cl \
	tasks/filter/device/long_rows.cl \
	tasks/filter/device/pixels.cl \
	tasks/filter/device/rows.cl
