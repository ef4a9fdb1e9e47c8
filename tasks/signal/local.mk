ceriainclude_HEADERS += tasks/include/ceria/signal.h

libceria_tasks_la_SOURCES += \
	tasks/signal/biquad_plan.c \
	tasks/signal/block.h \
	tasks/signal/cascade_noise.c \
	tasks/signal/cascade_noise.h \
	tasks/signal/cpu/blocks.c \
	tasks/signal/cpu/blocks.h \
	tasks/signal/cpu/cpu_steps.h \
	tasks/signal/design.c \
	tasks/signal/device/device_blocks.c \
	tasks/signal/device/device_blocks.h \
	tasks/signal/device/kernels.h \
	tasks/signal/fir_plan.c \
	tasks/signal/signal_calls.c \
	tasks/signal/signal_plan.c \
	tasks/signal/signal_plan.h \
	tasks/signal/spectrum_plan.c

VECTOR_FILES += \
	tasks/signal/cpu/cascade.c \
	tasks/signal/cpu/frames.c \
	tasks/signal/cpu/one_rate.c \
	tasks/signal/cpu/scratch.h \
	tasks/signal/cpu/polyphase.c
