libceria_la_SOURCES += \
	scheduler/ranks/directory.c \
	scheduler/ranks/layer.c \
	scheduler/ranks/ranks.c
