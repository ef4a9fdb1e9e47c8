libceria_la_SOURCES += \
	scheduler/base/area.c \
	scheduler/base/area.h \
	scheduler/base/conflicts.c \
	scheduler/base/conflicts.h \
	scheduler/base/counts.h \
	scheduler/base/cpu_count.c \
	scheduler/base/cpu_count.h \
	scheduler/base/event_count.c \
	scheduler/base/event_count.h \
	scheduler/base/fence.c \
	scheduler/base/fence.h \
	scheduler/base/fp_mode.h \
	scheduler/base/machine.c \
	scheduler/base/machine.h \
	scheduler/base/memory.c \
	scheduler/base/memory.h \
	scheduler/base/output_file.c \
	scheduler/base/output_file.h \
	scheduler/base/regions.c \
	scheduler/base/regions.h \
	scheduler/base/spin.h \
	scheduler/base/stack.c \
	scheduler/base/stack.h \
	scheduler/base/status.c \
	scheduler/base/thread.c \
	scheduler/base/thread.h \
	scheduler/base/version.c
