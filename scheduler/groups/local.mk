libceria_la_SOURCES += \
	scheduler/groups/batch.c \
	scheduler/groups/fusion.c scheduler/groups/fusion.h \
	scheduler/groups/lane_plan.c \
	scheduler/groups/lanes.c scheduler/groups/lanes.h \
	scheduler/groups/strips.c
