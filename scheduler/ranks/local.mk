libceria_la_SOURCES += \
	scheduler/ranks/layer.c \
	scheduler/ranks/ranks.c
