bin_PROGRAMS += ceria
ceria_CPPFLAGS = $(PROGRAM_CPPFLAGS)
ceria_LDADD = libceria-tasks.la libceria.la
ceria_LDFLAGS = -static
ceria_SOURCES = \
	tools/ceria/check_backend.c tools/ceria/commands.h \
	tools/ceria/checks.c \
	tools/ceria/listings.c \
	tools/ceria/main.c \
	tools/ceria/harness.c tools/ceria/harness.h
