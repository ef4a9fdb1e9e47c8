libceria_la_SOURCES += \
	scheduler/workers/body.c \
	scheduler/workers/brevity.c scheduler/workers/brevity.h \
	scheduler/workers/check.c \
	scheduler/workers/execute.c \
	scheduler/workers/parallel_for.c \
	scheduler/workers/range.c \
	scheduler/workers/rest.c \
	scheduler/workers/threads.c \
	scheduler/workers/wake.c scheduler/workers/wake.h \
	scheduler/workers/work.c scheduler/workers/work.h
