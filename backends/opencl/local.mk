EXTRA_DIST += backends/opencl/prelude.cl
CLEANFILES += backends/opencl/prelude.c

if HAVE_OPENCL
pluginexec_PROGRAMS = backends/opencl.so
backends_opencl_so_SOURCES = \
	backends/opencl/accumulators.c \
	backends/opencl/backend.c \
	backends/opencl/binaries.c \
	backends/opencl/c_text.c \
	backends/opencl/copies.c \
	backends/opencl/discovery.c \
	backends/opencl/launch.c \
	backends/opencl/marks.c \
	backends/opencl/opencl.h \
	backends/opencl/programs.c \
	backends/opencl/source.c
nodist_backends_opencl_so_SOURCES = backends/opencl/prelude.c
backends_opencl_so_CFLAGS = $(AM_CFLAGS) -fPIC $(OPENCL_CFLAGS)
backends_opencl_so_LDADD = $(OPENCL_LIBS) $(PTHREAD_LIBS)
backends_opencl_so_LINK = $(LINK_PLUGIN)

# So that making any one program is enough to run it on a device.
EXTRA_libceria_la_DEPENDENCIES = backends/opencl.so
endif
