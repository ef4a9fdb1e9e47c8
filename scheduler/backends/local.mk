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
