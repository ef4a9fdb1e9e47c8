noinst_PROGRAMS += tests/reference
TESTS += tests/tasks/cases/cases.sh
EXTRA_DIST += tests/tasks/cases/cases.sh tests/tasks/cases/data

tests_reference_CPPFLAGS = $(PROGRAM_CPPFLAGS) -I$(srcdir)/tests
tests_reference_LDADD = tools/libcommand.la
tests_reference_LDFLAGS = -static
tests_reference_SOURCES = \
	tests/tasks/cases/case.h \
	tests/tasks/cases/case_arrays.c \
	tests/tasks/cases/case_fields.c \
	tests/tasks/cases/driver.c \
	tests/tasks/cases/reshape_ops.c \
	tests/tasks/cases/speech_ops.c \
	tests/tasks/cases/dtcwt_ops.c \
	tests/tasks/cases/families.h
