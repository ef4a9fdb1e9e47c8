# The sources that are compiled once for each instruction set of tasks/fft/isa.h, in both precisions or in float.
VECTOR_FILES = \
	tasks/fft/butterflies.h \
	tasks/fft/prefetch.h \
	tasks/fft/shuffles.h \
	tasks/fft/stages.c \
	tasks/fft/stages.h \
	tasks/fft/transform.c \
	tasks/fft/transform.h \
	tasks/fft/vector.h \
	tasks/fft/walk.c \
	tasks/fft/walk.h \
	tasks/transform/cpu/edges.c \
	tasks/transform/cpu/edges.h \
	tasks/transform/cpu/flat.c \
	tasks/transform/cpu/lines.c \
	tasks/transform/cpu/matrix.c \
	tasks/transform/cpu/pointwise.c \
	tasks/transform/cpu/ports.c \
	tasks/transform/cpu/ports.h \
	tasks/transform/cpu/steps.c \
	tasks/transform/cpu/steps.h \
	tasks/transform/tiles/spectra.c \
	tasks/transform/tiles/sums.c \
	tasks/transform/tiles/windows.c \
	tasks/transform/tiles/windows.h
FLOAT_VECTOR_FILES = $(VECTOR_FILES) \
	tasks/fft/gains.c \
	tasks/fft/gains.h \
	tasks/fft/lane_limits.h \
	tasks/filter/cpu_columns.c \
	tasks/filter/cpu_passes.h \
	tasks/filter/cpu_pixels.c \
	tasks/filter/cpu_pixels.h \
	tasks/filter/cpu_rows.c

BASELINE_FLAGS = $(AM_CFLAGS) $(libceria_tasks_la_CPPFLAGS) -ffp-contract=fast -fno-math-errno
AVX2_FLAGS = $(BASELINE_FLAGS) -DISA=avx2 -DVECTOR_BYTES=32 -mavx2 -mfma
AVX512_FLAGS = $(BASELINE_FLAGS) -DISA=avx512 -DVECTOR_BYTES=64 -mavx512f -mavx512dq -mavx512bw

VECTOR_ARCHIVES = tasks/libbaseline.la tasks/libbaseline_double.la
if AVX2
VECTOR_ARCHIVES += tasks/libavx2.la tasks/libavx2_double.la
endif
if AVX512
VECTOR_ARCHIVES += tasks/libavx512.la tasks/libavx512_double.la
endif
noinst_LTLIBRARIES += $(VECTOR_ARCHIVES)
libceria_tasks_la_LIBADD += $(VECTOR_ARCHIVES)

# Position-independent objects serve the static library too, which halves the longest compilations.
VECTOR_LIBTOOL = --tag=disable-static

tasks_libbaseline_la_SOURCES = $(FLOAT_VECTOR_FILES)
tasks_libbaseline_la_CFLAGS = $(BASELINE_FLAGS)
tasks_libbaseline_la_LIBTOOLFLAGS = $(VECTOR_LIBTOOL)

tasks_libbaseline_double_la_SOURCES = $(VECTOR_FILES)
tasks_libbaseline_double_la_CFLAGS = $(BASELINE_FLAGS) -DREAL_BYTES=8
tasks_libbaseline_double_la_LIBTOOLFLAGS = $(VECTOR_LIBTOOL)

tasks_libavx2_la_SOURCES = $(FLOAT_VECTOR_FILES)
tasks_libavx2_la_CFLAGS = $(AVX2_FLAGS)
tasks_libavx2_la_LIBTOOLFLAGS = $(VECTOR_LIBTOOL)

tasks_libavx2_double_la_SOURCES = $(VECTOR_FILES)
tasks_libavx2_double_la_CFLAGS = $(AVX2_FLAGS) -DREAL_BYTES=8
tasks_libavx2_double_la_LIBTOOLFLAGS = $(VECTOR_LIBTOOL)

tasks_libavx512_la_SOURCES = $(FLOAT_VECTOR_FILES)
tasks_libavx512_la_CFLAGS = $(AVX512_FLAGS)
tasks_libavx512_la_LIBTOOLFLAGS = $(VECTOR_LIBTOOL)

tasks_libavx512_double_la_SOURCES = $(VECTOR_FILES)
tasks_libavx512_double_la_CFLAGS = $(AVX512_FLAGS) -DREAL_BYTES=8
tasks_libavx512_double_la_LIBTOOLFLAGS = $(VECTOR_LIBTOOL)
