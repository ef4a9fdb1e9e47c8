libceria_la_SOURCES += \
	scheduler/graphs/call_records.c \
	scheduler/graphs/graph.h \
	scheduler/graphs/record.c \
	scheduler/graphs/replay.c \
	scheduler/graphs/request.c \
	scheduler/graphs/rounds.c
