# The sources that are compiled once for each instruction set of tasks/common/isa.h, in both precisions or in float.
VECTOR_FILES =
FLOAT_VECTOR_FILES = $(VECTOR_FILES)

# GCC 12 may pass a value through an MMX register and not reset the x87 unit. The caller's next long double is then NaN.
FLAGS_FOR_x86_64 = -mno-mmx
BASELINE_FLAGS = $(AM_CFLAGS) $(libceria_tasks_la_CPPFLAGS) -ffp-contract=fast -fno-math-errno $(FLAGS_FOR_@host_cpu@)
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
