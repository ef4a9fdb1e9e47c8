# The sources that are compiled once for each instruction set of tasks/fft/isa.h.
VECTOR_FILES = \
	tasks/fft/butterflies.h \
	tasks/fft/prefetch.h \
	tasks/fft/stages.c \
	tasks/fft/stages.h \
	tasks/fft/transform.c \
	tasks/fft/transform.h \
	tasks/fft/vector.h \
	tasks/filter/cpu_columns.c \
	tasks/filter/cpu_passes.h \
	tasks/filter/cpu_pixels.c \
	tasks/filter/cpu_pixels.h \
	tasks/filter/cpu_rows.c

VECTOR_FLAGS = $(AM_CFLAGS) -ffp-contract=fast -fno-math-errno
# Position-independent objects serve the static library too, which halves the longest compilations.
VECTOR_LIBTOOL = --tag=disable-static

noinst_LTLIBRARIES += tasks/libbaseline.la
libceria_tasks_la_LIBADD += tasks/libbaseline.la
tasks_libbaseline_la_SOURCES = $(VECTOR_FILES)
tasks_libbaseline_la_LIBTOOLFLAGS = $(VECTOR_LIBTOOL)
tasks_libbaseline_la_CPPFLAGS = $(libceria_tasks_la_CPPFLAGS)
tasks_libbaseline_la_CFLAGS = $(VECTOR_FLAGS)

if X86_64
noinst_LTLIBRARIES += tasks/libavx2.la tasks/libavx512.la
libceria_tasks_la_LIBADD += tasks/libavx2.la tasks/libavx512.la
tasks_libavx2_la_SOURCES = $(VECTOR_FILES)
tasks_libavx2_la_LIBTOOLFLAGS = $(VECTOR_LIBTOOL)
tasks_libavx2_la_CPPFLAGS = $(libceria_tasks_la_CPPFLAGS) -DISA=avx2 -DLANES=8
tasks_libavx2_la_CFLAGS = $(VECTOR_FLAGS) -mavx2 -mfma
tasks_libavx512_la_SOURCES = $(VECTOR_FILES)
tasks_libavx512_la_LIBTOOLFLAGS = $(VECTOR_LIBTOOL)
tasks_libavx512_la_CPPFLAGS = $(libceria_tasks_la_CPPFLAGS) -DISA=avx512 -DLANES=16
tasks_libavx512_la_CFLAGS = $(VECTOR_FLAGS) -mavx512f -mavx512dq -mavx512bw
endif
