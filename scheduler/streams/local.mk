ceriainclude_HEADERS += scheduler/include/ceria/stream.h
libceria_la_SOURCES += \
	scheduler/streams/banks.c \
	scheduler/streams/banks.h \
	scheduler/streams/endpoint.c \
	scheduler/streams/endpoint.h \
	scheduler/streams/pipeline.c \
	scheduler/streams/pipeline.h
