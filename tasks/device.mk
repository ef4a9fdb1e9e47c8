libceria_tasks_la_SOURCES += \
	tasks/fft/precise.c \
	tasks/fft/precise.h
