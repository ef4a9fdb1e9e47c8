ceriainclude_HEADERS += tasks/include/ceria/fft.h

libceria_tasks_la_SOURCES += \
	tasks/fft/axis.h \
	tasks/fft/cosine/form.c \
	tasks/fft/cosine/form.h \
	tasks/fft/cosine/mirror_order.h \
	tasks/fft/cosine/plan.h \
	tasks/fft/cosine/planner.c \
	tasks/fft/cosine/routes.c \
	tasks/fft/cosine/routes.h \
	tasks/fft/cosine/tables.c \
	tasks/fft/cpu/engine.c \
	tasks/fft/cpu/engine.h \
	tasks/fft/cpu/interleaved/plan.h \
	tasks/fft/cpu/interleaved/planner.c \
	tasks/fft/cpu/interleaved/radices.h \
	tasks/fft/cpu/interleaved/run.c \
	tasks/fft/cpu/interleaved/tables.c \
	tasks/fft/cpu/line/plan.h \
	tasks/fft/cpu/line/planner.c \
	tasks/fft/cpu/line/tables.c \
	tasks/fft/cpu/plan.h \
	tasks/fft/cpu/planner.c \
	tasks/fft/cpu/slabs.c \
	tasks/fft/cpu/slabs.h \
	tasks/fft/cpu/tables.c \
	tasks/fft/device/axis_engine.c \
	tasks/fft/device/axis_kernels.c \
	tasks/fft/device/axis_kernels.h \
	tasks/fft/device/axis_steps.c \
	tasks/fft/device/axis_steps.h \
	tasks/fft/device/fft_plan.c \
	tasks/fft/device/fft_plan.h \
	tasks/fft/device/fft_tables.c \
	tasks/fft/device/launch.c \
	tasks/fft/device/launch.h \
	tasks/fft/device/line_plan.c \
	tasks/fft/device/line_plan.h \
	tasks/fft/device/long_lines.c \
	tasks/fft/elements.c \
	tasks/fft/elements.h \
	tasks/fft/fft.c \
	tasks/fft/passes.c \
	tasks/fft/passes.h \
	tasks/fft/precise.c \
	tasks/fft/precise.h \
	tasks/fft/repeats.c \
	tasks/fft/repeats.h \
	tasks/fft/request.c \
	tasks/fft/request.h \
	tasks/fft/roots.c \
	tasks/fft/roots.h \
	tasks/fft/shapes.c \
	tasks/fft/shapes.h

VECTOR_FILES += \
	tasks/fft/cosine/along.c \
	tasks/fft/cosine/lanes.c \
	tasks/fft/cosine/short.c \
	tasks/fft/cosine/steps.h \
	tasks/fft/cpu/edges.c \
	tasks/fft/cpu/edges.h \
	tasks/fft/cpu/flat.c \
	tasks/fft/cpu/interleaved/arithmetic.h \
	tasks/fft/cpu/interleaved/columns.c \
	tasks/fft/cpu/interleaved/product.c \
	tasks/fft/cpu/interleaved/rows.c \
	tasks/fft/cpu/interleaved/stages.h \
	tasks/fft/cpu/interleaved/strided.h \
	tasks/fft/cpu/interleaved/sums.c \
	tasks/fft/cpu/interleaved/whole.c \
	tasks/fft/cpu/line/butterflies.h \
	tasks/fft/cpu/line/stages.c \
	tasks/fft/cpu/line/stages.h \
	tasks/fft/cpu/line/transform.c \
	tasks/fft/cpu/line/transform.h \
	tasks/fft/cpu/line/walk.c \
	tasks/fft/cpu/line/walk.h \
	tasks/fft/cpu/lines.c \
	tasks/fft/cpu/matrix.c \
	tasks/fft/cpu/pointwise.c \
	tasks/fft/cpu/ports.c \
	tasks/fft/cpu/ports.h \
	tasks/fft/cpu/steps.c \
	tasks/fft/cpu/steps.h

FLOAT_VECTOR_FILES += \
	tasks/fft/cpu/line/gains.c \
	tasks/fft/cpu/line/gains.h

DEVICE_KERNELS += \
	tasks/fft/device/axis_cosines.cl \
	tasks/fft/device/axis_line.cl \
	tasks/fft/device/axis_long.cl \
	tasks/fft/device/axis_values.cl \
	tasks/fft/device/butterfly.cl \
	tasks/fft/device/inner.cl \
	tasks/fft/device/line.cl \
	tasks/fft/device/numbers.cl \
	tasks/fft/device/outer.cl \
	tasks/fft/device/places.cl \
	tasks/fft/device/real.cl
