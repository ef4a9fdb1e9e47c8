ceriainclude_HEADERS += tasks/include/ceria/reshape.h
DEVICE_KERNELS += tasks/reshape/device/copy_tiles.cl tasks/reshape/device/named_copies.cl
FLOAT_VECTOR_FILES += \
	tasks/reshape/cpu/blocks.h \
	tasks/reshape/cpu/copy_kernels.c \
	tasks/reshape/cpu/copy_kernels.h \
	tasks/reshape/cpu/streaming.c \
	tasks/reshape/cpu/streaming.h
libceria_tasks_la_SOURCES += \
	tasks/reshape/array_checks.c \
	tasks/reshape/array_checks.h \
	tasks/reshape/box.c \
	tasks/reshape/box.h \
	tasks/reshape/box_jobs.c \
	tasks/reshape/box_jobs.h \
	tasks/reshape/cpu/box_copy.c \
	tasks/reshape/cpu/box_copy.h \
	tasks/reshape/cpu/shuffle_plan.c \
	tasks/reshape/cpu/shuffle_plan.h \
	tasks/reshape/cpu/route.c \
	tasks/reshape/cpu/route.h \
	tasks/reshape/cpu/tile_tables.c \
	tasks/reshape/cpu/tile_tables.h \
	tasks/reshape/device/device_tiles.c \
	tasks/reshape/device/device_tiles.h \
	tasks/reshape/named_tasks.c \
	tasks/reshape/reshaper.c \
	tasks/reshape/reshaper.h \
	tasks/reshape/distributed_transpose.c \
	tasks/reshape/copy_steps.c \
	tasks/reshape/copy_steps.h
