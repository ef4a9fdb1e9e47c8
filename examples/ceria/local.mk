bin_PROGRAMS += ceria
ceria_CPPFLAGS = $(PROGRAM_CPPFLAGS)
ceria_LDADD = libceria-tasks.la libceria.la
ceria_LDFLAGS = -static
ceria_SOURCES = \
	examples/ceria/check_backend.c examples/ceria/commands.h \
	examples/ceria/checks.c \
	examples/ceria/listings.c \
	examples/ceria/main.c \
	examples/ceria/rig.c examples/ceria/rig.h

EXTRA_DIST += examples/backend
