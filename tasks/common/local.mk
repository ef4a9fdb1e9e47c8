ceriainclude_HEADERS += tasks/include/ceria/window.h

libceria_tasks_la_SOURCES += \
	tasks/common/any_device.c \
	tasks/common/any_device.h \
	tasks/common/arena.c \
	tasks/common/arena.h \
	tasks/common/arguments.h \
	tasks/common/isa.h \
	tasks/common/plan.c \
	tasks/common/plan.h \
	tasks/common/plan_calls.c \
	tasks/common/plan_work.c \
	tasks/common/plan_work.h \
	tasks/common/sizes.h \
	tasks/common/window_shapes.c \
	tasks/common/window_shapes.h

VECTOR_FILES += \
	tasks/common/planes.c \
	tasks/common/planes.h \
	tasks/common/prefetch.h \
	tasks/common/shuffles.h \
	tasks/common/vector.h

FLOAT_VECTOR_FILES += \
	tasks/common/lane_limits.h
