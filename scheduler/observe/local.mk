libceria_la_SOURCES += \
	scheduler/observe/dependencies.c \
	scheduler/observe/dot.c \
	scheduler/observe/history.c scheduler/observe/history.h \
	scheduler/observe/log.c scheduler/observe/log.h \
	scheduler/observe/observer.c scheduler/observe/observer.h \
	scheduler/observe/report_file.c scheduler/observe/report_file.h \
	scheduler/observe/summary.c \
	scheduler/observe/text.c scheduler/observe/text.h \
	scheduler/observe/timeline.c
