ceriainclude_HEADERS += tasks/include/ceria/convolution.h tasks/include/ceria/fft.h
libceria_tasks_la_SOURCES += \
	tasks/fft/axis.h \
	tasks/convolution/convolution.c \
	tasks/fft/cpu/planner.c \
	tasks/fft/cpu/engine.c \
	tasks/fft/cpu/engine.h \
	tasks/fft/cpu/plan.h \
	tasks/fft/cpu/slabs.c \
	tasks/fft/cpu/slabs.h \
	tasks/fft/cpu/tables.c \
	tasks/convolution/cyclic.c \
	tasks/convolution/cyclic.h \
	tasks/convolution/edge_index.h \
	tasks/convolution/extension.c \
	tasks/convolution/extension.h \
	tasks/fft/elements.c \
	tasks/fft/elements.h \
	tasks/fft/fft.c \
	tasks/fft/passes.c \
	tasks/fft/passes.h \
	tasks/fft/shapes.c \
	tasks/fft/shapes.h \
	tasks/convolution/cpu/tile_planner.c \
	tasks/convolution/cpu/tile_plan.h \
	tasks/convolution/cpu/tiles.c \
	tasks/convolution/cpu/tiles.h
