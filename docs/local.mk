dist_doc_DATA = NEWS README.md

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(docdir)/docs/images"
	$(INSTALL_DATA) $(srcdir)/docs/*.md "$(DESTDIR)$(docdir)/docs"
	$(INSTALL_DATA) $(srcdir)/docs/images/* "$(DESTDIR)$(docdir)/docs/images"

uninstall-local:
	rm -rf "$(DESTDIR)$(docdir)/docs"

# Each page comes from running its program.
if NATIVE_BUILD
man1_MANS = $(bin_PROGRAMS:=.1)
CLEANFILES += $(man1_MANS)
$(man1_MANS): $(bin_PROGRAMS) scripts/manual_page.awk
	$(AM_V_GEN)name=$$(basename $@ .1) && ./$$name --help | $(AWK) -v name=$$name -v version=$(VERSION) \
		-v docdir="$(docdir)" -v programs="$(bin_PROGRAMS)" -f $(srcdir)/scripts/manual_page.awk >$@.tmp && \
		mv $@.tmp $@
endif
