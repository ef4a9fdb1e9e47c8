libceria_la_SOURCES += scheduler/backends/builtin.c scheduler/backends/builtin.h

# Embeds the text of NAME.cl as the string ceria__cl_NAME.
SUFFIXES = .cl
.cl.c:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< >$@.bytes && \
	{ echo "const char ceria__cl_$(*F)[] = {" && $(SED) 's/[0-9][0-9]*/&,/g' $@.bytes && echo '0};'; } >$@.tmp && \
	rm $@.bytes && mv $@.tmp $@

EXTRA_DIST += scheduler/backends/opencl/prelude.cl
CLEANFILES += scheduler/backends/opencl/prelude.c

if HAVE_OPENCL
libceria_la_SOURCES += \
	scheduler/backends/opencl/backend.c \
	scheduler/backends/opencl/discovery.c \
	scheduler/backends/opencl/launch.c \
	scheduler/backends/opencl/opencl.h \
	scheduler/backends/opencl/programs.c \
	scheduler/backends/opencl/source.c
nodist_libceria_la_SOURCES = scheduler/backends/opencl/prelude.c
libceria_la_CFLAGS += $(OPENCL_CFLAGS)
libceria_la_LIBADD += $(OPENCL_LIBS)
endif
