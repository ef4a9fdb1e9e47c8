libceria_la_SOURCES += \
	scheduler/graphs/call_records.c \
	scheduler/graphs/graph.c \
	scheduler/graphs/graph.h \
	scheduler/graphs/replay.c \
	scheduler/graphs/request.c \
	scheduler/graphs/rounds.c
