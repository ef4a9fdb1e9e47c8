libceria_la_SOURCES += \
	scheduler/layer/layer.c \
	scheduler/layer/layered.h \
	scheduler/layer/ranks.c
