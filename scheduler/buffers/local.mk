libceria_la_SOURCES += \
	scheduler/buffers/buffer.c scheduler/buffers/buffer.h \
	scheduler/buffers/view.c
