# The transforms and the filter for OpenCL devices. They need no OpenCL to build: kernels are only text.
DEVICE_KERNELS = \
	tasks/fft/device/butterfly.cl \
	tasks/fft/device/inner.cl \
	tasks/fft/device/line.cl \
	tasks/fft/device/numbers.cl \
	tasks/fft/device/outer.cl \
	tasks/fft/device/places.cl \
	tasks/fft/device/real.cl \
	tasks/filter/device/columns.cl \
	tasks/filter/device/long_rows.cl \
	tasks/filter/device/pixels.cl \
	tasks/filter/device/rows.cl \
	tasks/fft/device/axis_line.cl \
	tasks/fft/device/axis_long.cl \
	tasks/fft/device/axis_values.cl

EXTRA_DIST += $(DEVICE_KERNELS)
CLEANFILES += $(DEVICE_KERNELS:.cl=.c)
nodist_libceria_tasks_la_SOURCES = $(DEVICE_KERNELS:.cl=.c)

libceria_tasks_la_SOURCES += \
	tasks/fft/device/fft_plan.c \
	tasks/fft/device/fft_plan.h \
	tasks/fft/device/fft_tables.c \
	tasks/fft/device/launch.c \
	tasks/fft/device/launch.h \
	tasks/fft/device/line_plan.c \
	tasks/fft/device/line_plan.h \
	tasks/fft/device/long_lines.c \
	tasks/fft/precise.c \
	tasks/fft/precise.h \
	tasks/filter/device/device_engine.c \
	tasks/filter/device/kernels.c \
	tasks/filter/device/kernels.h \
	tasks/fft/device/axis_engine.c \
	tasks/fft/device/axis_steps.c \
	tasks/fft/device/axis_steps.h \
	tasks/fft/device/axis_kernels.c \
	tasks/fft/device/axis_kernels.h
