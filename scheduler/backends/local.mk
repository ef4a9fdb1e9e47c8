pluginexecdir = $(libdir)/ceria
libceria_la_SOURCES += scheduler/backends/cache.c scheduler/backends/loader.c scheduler/backends/loader.h
libceria_la_CPPFLAGS = $(AM_CPPFLAGS) -DPLUGIN_DIR='"$(pluginexecdir)"' -DBUILD_DIR='"$(abs_builddir)"'

# Plug-ins are linked without libtool, which makes none under --disable-shared.
LINK_PLUGIN = $(CCLD) -shared $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@

# Embeds the text of NAME.cl as the string ceria__cl_NAME.
SUFFIXES = .cl
.cl.c:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< >$@.bytes && \
	{ echo "const char ceria__cl_$(*F)[] = {" && $(SED) 's/[0-9][0-9]*/&,/g' $@.bytes && echo '0};'; } >$@.tmp && \
	rm $@.bytes && mv $@.tmp $@

EXTRA_DIST += scheduler/backends/opencl/prelude.cl
CLEANFILES += scheduler/backends/opencl/prelude.c

if HAVE_OPENCL
pluginexec_PROGRAMS = backends/opencl.so
backends_opencl_so_SOURCES = \
	scheduler/backends/opencl/backend.c \
	scheduler/backends/opencl/binaries.c \
	scheduler/backends/opencl/discovery.c \
	scheduler/backends/opencl/launch.c \
	scheduler/backends/opencl/opencl.h \
	scheduler/backends/opencl/programs.c \
	scheduler/backends/opencl/source.c
nodist_backends_opencl_so_SOURCES = scheduler/backends/opencl/prelude.c
backends_opencl_so_CFLAGS = $(AM_CFLAGS) -fPIC $(OPENCL_CFLAGS)
backends_opencl_so_LDADD = $(OPENCL_LIBS) $(PTHREAD_LIBS)
backends_opencl_so_LINK = $(LINK_PLUGIN)

# So that making any one program is enough to run it on a device.
EXTRA_libceria_la_DEPENDENCIES = backends/opencl.so
endif
