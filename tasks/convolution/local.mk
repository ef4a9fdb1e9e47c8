ceriainclude_HEADERS += tasks/include/ceria/convolution.h tasks/include/ceria/edges.h

libceria_tasks_la_SOURCES += \
	tasks/convolution/channels.c \
	tasks/convolution/channels.h \
	tasks/convolution/conversion.c \
	tasks/convolution/conversion.h \
	tasks/convolution/convolution.c \
	tasks/convolution/cpu/tile_plan.h \
	tasks/convolution/cpu/tile_planner.c \
	tasks/convolution/cpu/tile_tables.c \
	tasks/convolution/cpu/tiles.c \
	tasks/convolution/cpu/tiles.h \
	tasks/convolution/cpu/weights.c \
	tasks/convolution/cpu/weights.h \
	tasks/convolution/cyclic.c \
	tasks/convolution/cyclic.h \
	tasks/convolution/edge_index.h \
	tasks/convolution/extension.c \
	tasks/convolution/extension.h \
	tasks/convolution/fir.c \
	tasks/convolution/fir.h

VECTOR_FILES += \
	tasks/convolution/cpu/copied_windows.c \
	tasks/convolution/cpu/copied_windows.h \
	tasks/convolution/cpu/line_sums.c \
	tasks/convolution/cpu/masks.h \
	tasks/convolution/cpu/picture_sums.c \
	tasks/convolution/cpu/rows.c \
	tasks/convolution/cpu/rows.h \
	tasks/convolution/cpu/spectra.c \
	tasks/convolution/cpu/square_sums.c \
	tasks/convolution/cpu/sums.h \
	tasks/convolution/cpu/window_transform.c \
	tasks/convolution/cpu/window_transform.h

FLOAT_VECTOR_FILES += \
	tasks/convolution/cpu/integers.c \
	tasks/convolution/cpu/integers.h
