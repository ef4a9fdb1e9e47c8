libceria_la_SOURCES += \
	scheduler/devices/coherence.c scheduler/devices/coherence.h \
	scheduler/devices/copies.c scheduler/devices/copies.h \
	scheduler/devices/device.c scheduler/devices/device.h \
	scheduler/devices/dispatch.c scheduler/devices/dispatch.h \
	scheduler/devices/experience.c scheduler/devices/experience.h \
	scheduler/devices/part.c scheduler/devices/part.h \
	scheduler/devices/placement.c scheduler/devices/placement.h \
	scheduler/devices/residence.c scheduler/devices/residence.h \
	scheduler/devices/split.c \
	scheduler/devices/stream.c \
	scheduler/devices/transfer.c scheduler/devices/transfer.h \
	scheduler/devices/validity.c scheduler/devices/validity.h
libceria_la_LIBADD += -lm
