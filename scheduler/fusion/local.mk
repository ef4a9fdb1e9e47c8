libceria_la_SOURCES += \
	scheduler/fusion/fusion.c \
	scheduler/fusion/fusion.h \
	scheduler/fusion/tiles.c
