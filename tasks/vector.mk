# The sources that are compiled once for each instruction set of tasks/common/isa.h, in both precisions or in float.
VECTOR_FILES = \
	tasks/fft/cpu/line/butterflies.h \
	tasks/common/prefetch.h \
	tasks/common/shuffles.h \
	tasks/fft/cpu/line/stages.c \
	tasks/fft/cpu/line/stages.h \
	tasks/fft/cpu/line/transform.c \
	tasks/fft/cpu/line/transform.h \
	tasks/common/vector.h \
	tasks/fft/cpu/line/walk.c \
	tasks/fft/cpu/line/walk.h \
	tasks/fft/cpu/edges.c \
	tasks/fft/cpu/edges.h \
	tasks/fft/cpu/flat.c \
	tasks/fft/cpu/lines.c \
	tasks/fft/cpu/matrix.c \
	tasks/fft/cpu/pointwise.c \
	tasks/fft/cpu/ports.c \
	tasks/fft/cpu/ports.h \
	tasks/fft/cpu/steps.c \
	tasks/fft/cpu/steps.h \
	tasks/convolution/cpu/spectra.c \
	tasks/convolution/cpu/sums.c \
	tasks/convolution/cpu/windows.c \
	tasks/convolution/cpu/windows.h
FLOAT_VECTOR_FILES = $(VECTOR_FILES) \
	tasks/fft/cpu/line/gains.c \
	tasks/fft/cpu/line/gains.h \
	tasks/common/lane_limits.h \
	tasks/filter/cpu/columns.c \
	tasks/filter/cpu/cosines.h \
	tasks/filter/cpu/passes.h \
	tasks/filter/cpu/pixels.c \
	tasks/filter/cpu/pixels.h \
	tasks/filter/cpu/planes.c \
	tasks/filter/cpu/planes.h \
	tasks/filter/cpu/rows.c \
	tasks/filter/cpu/thin_gains.c \
	tasks/filter/cpu/thin_gains.h \
	tasks/filter/cpu/spectrum.c \
	tasks/filter/cpu/spectrum.h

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
