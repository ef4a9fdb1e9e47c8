ceriainclude_HEADERS += tasks/include/ceria/convolution.h tasks/include/ceria/edges.h

libceria_tasks_la_SOURCES += \
	tasks/convolution/convolution.c \
	tasks/convolution/cpu/tile_plan.h \
	tasks/convolution/cpu/tile_planner.c \
	tasks/convolution/cpu/tiles.c \
	tasks/convolution/cpu/tiles.h \
	tasks/convolution/cyclic.c \
	tasks/convolution/cyclic.h \
	tasks/convolution/edge_index.h \
	tasks/convolution/extension.c \
	tasks/convolution/extension.h

VECTOR_FILES += \
	tasks/convolution/cpu/spectra.c \
	tasks/convolution/cpu/sums.c \
	tasks/convolution/cpu/windows.c \
	tasks/convolution/cpu/windows.h
