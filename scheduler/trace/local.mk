libceria_la_SOURCES += \
	scheduler/trace/dependencies.c \
	scheduler/trace/dot.c \
	scheduler/trace/history.c \
	scheduler/trace/history.h \
	scheduler/trace/log.c \
	scheduler/trace/log.h \
	scheduler/trace/report_file.c \
	scheduler/trace/report_file.h \
	scheduler/trace/summary.c \
	scheduler/trace/text.c \
	scheduler/trace/text.h \
	scheduler/trace/timeline.c \
	scheduler/trace/tracer.c \
	scheduler/trace/tracer.h
