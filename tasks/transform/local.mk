ceriainclude_HEADERS += tasks/include/ceria/convolution.h tasks/include/ceria/fft.h
libceria_tasks_la_SOURCES += \
	tasks/transform/axis.h \
	tasks/transform/convolution.c \
	tasks/transform/cpu/design.c \
	tasks/transform/cpu/engine.c \
	tasks/transform/cpu/engine.h \
	tasks/transform/cpu/plan.h \
	tasks/transform/cpu/slabs.c \
	tasks/transform/cpu/slabs.h \
	tasks/transform/cpu/tables.c \
	tasks/transform/cyclic.c \
	tasks/transform/cyclic.h \
	tasks/transform/elements.c \
	tasks/transform/elements.h \
	tasks/transform/fft.c \
	tasks/transform/passes.c \
	tasks/transform/passes.h \
	tasks/transform/shapes.c \
	tasks/transform/shapes.h \
	tasks/transform/tiles/tile_design.c \
	tasks/transform/tiles/tile_plan.h \
	tasks/transform/tiles/tiles.c \
	tasks/transform/tiles/tiles.h
