libceria_la_SOURCES += \
	scheduler/buffers/buffer.c scheduler/buffers/buffer.h \
	scheduler/buffers/chores.c \
	scheduler/buffers/claims.c \
	scheduler/buffers/view.c
