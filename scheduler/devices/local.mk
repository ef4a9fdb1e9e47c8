libceria_la_SOURCES += \
	scheduler/devices/coherence.c \
	scheduler/devices/coherence.h \
	scheduler/devices/copies.c \
	scheduler/devices/copies.h \
	scheduler/devices/deferral.c \
	scheduler/devices/deferral.h \
	scheduler/devices/device.c \
	scheduler/devices/device.h \
	scheduler/devices/device_job.c \
	scheduler/devices/device_job.h \
	scheduler/devices/device_memory.c \
	scheduler/devices/device_memory.h \
	scheduler/devices/dispatch.c \
	scheduler/devices/dispatch.h \
	scheduler/devices/gather.c \
	scheduler/devices/gather.h \
	scheduler/devices/launch.c \
	scheduler/devices/loader.c \
	scheduler/devices/loader.h \
	scheduler/devices/native.c \
	scheduler/devices/perf_model.c \
	scheduler/devices/perf_model.h \
	scheduler/devices/placement.c \
	scheduler/devices/placement.h \
	scheduler/devices/program_cache.c \
	scheduler/devices/queues.c \
	scheduler/devices/queues.h \
	scheduler/devices/results.c \
	scheduler/devices/results.h \
	scheduler/devices/split.c \
	scheduler/devices/staging.c \
	scheduler/devices/staging.h \
	scheduler/devices/streaming.c \
	scheduler/devices/timestamps.c \
	scheduler/devices/timestamps.h \
	scheduler/devices/transfer.c \
	scheduler/devices/transfer.h \
	scheduler/devices/validity.c \
	scheduler/devices/validity.h
libceria_la_LIBADD += -lm

pluginexecdir = $(libdir)/ceria
libceria_la_CPPFLAGS = $(AM_CPPFLAGS) -DPLUGIN_DIR='"$(pluginexecdir)"' -DBUILD_DIR='"$(abs_builddir)"'

# Plug-ins are linked without libtool, which makes none under --disable-shared.
LINK_PLUGIN = $(CCLD) -shared $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@

# Embeds the text of NAME.cl as the string ceria__cl_NAME.
SUFFIXES = .cl
.cl.c:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< >$@.bytes && \
	{ echo "const char ceria__cl_$(*F)[] = {" && $(SED) 's/[0-9][0-9]*/&,/g' $@.bytes && echo '0};'; } >$@.tmp && \
	rm $@.bytes && mv $@.tmp $@
