ceriainclude_HEADERS += tasks/include/ceria/wavelet.h
libceria_tasks_la_SOURCES += \
	tasks/wavelet/cpu/line_filters.c \
	tasks/wavelet/cpu/tiles.h \
	tasks/wavelet/cpu/tiling.c \
	tasks/wavelet/cpu/turned.c \
	tasks/wavelet/device/level_kernels.c \
	tasks/wavelet/line_tasks.c \
	tasks/wavelet/line_terms.h \
	tasks/wavelet/mirror.h \
	tasks/wavelet/pyramid.c \
	tasks/wavelet/sets.c \
	tasks/wavelet/wavelet_level.h \
	tasks/wavelet/wavelet_plan.c \
	tasks/wavelet/wavelet_plan.h \
	tasks/wavelet/wavelet_step.c \
	tasks/wavelet/wavelet_step.h

FLOAT_VECTOR_FILES += \
	tasks/wavelet/cpu/across.c \
	tasks/wavelet/cpu/analysis.c \
	tasks/wavelet/cpu/pairs.h \
	tasks/wavelet/cpu/stencil.h \
	tasks/wavelet/cpu/row_segment.h \
	tasks/wavelet/cpu/synthesis.c

DEVICE_KERNELS += tasks/wavelet/device/wavelet_levels.cl tasks/wavelet/device/wavelet_lines.cl \
	tasks/wavelet/device/wavelet_planes.cl tasks/wavelet/device/wavelet_steps.cl
