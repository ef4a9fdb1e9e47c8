ceriainclude_HEADERS += tasks/include/ceria/fixed_point.h tasks/include/ceria/speech.h
libceria_tasks_la_SOURCES += \
	tasks/speech/back.c \
	tasks/speech/byte_queue.c \
	tasks/speech/byte_queue.h \
	tasks/speech/cpu/cpu_steps.h \
	tasks/speech/cpu/frame_plan.c \
	tasks/speech/cpu/frame_plan.h \
	tasks/speech/deltas.c \
	tasks/speech/deltas.h \
	tasks/speech/feed.c \
	tasks/speech/fixed_point.c \
	tasks/speech/front_step.c \
	tasks/speech/front_step.h \
	tasks/speech/normalize.c \
	tasks/speech/options.c \
	tasks/speech/speech_config.c \
	tasks/speech/speech_config.h \
	tasks/speech/row_steps.c \
	tasks/speech/row_steps.h \
	tasks/speech/speech_plan.c \
	tasks/speech/speech_plan.h \
	tasks/speech/speech_steps.h \
	tasks/speech/speech_tables.h \
	tasks/speech/tables.c

FLOAT_VECTOR_FILES += \
	tasks/speech/cpu/feature_rows.c \
	tasks/speech/cpu/feature_rows.h \
	tasks/speech/cpu/frame_spectra.c \
	tasks/speech/cpu/frame_spectra.h \
	tasks/speech/cpu/front.c \
	tasks/speech/cpu/lane_math.h

DEVICE_KERNELS += \
	tasks/speech/device/speech_front.cl \
	tasks/speech/device/speech_prelude.cl \
	tasks/speech/device/speech_rows.cl
