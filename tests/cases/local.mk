noinst_PROGRAMS += tests/reference
TESTS += tests/cases/cases.sh
EXTRA_DIST += tests/cases/cases.sh tests/cases/data

tests_reference_CPPFLAGS = $(PROGRAM_CPPFLAGS) -I$(srcdir)/tests
tests_reference_LDADD = examples/libcommand.la
tests_reference_LDFLAGS = -static
tests_reference_SOURCES = \
	tests/cases/case.h \
	tests/cases/case_arrays.c \
	tests/cases/case_fields.c \
	tests/cases/driver.c \
	tests/cases/reshape_ops.c \
	tests/cases/speech_ops.c \
	tests/cases/dtcwt_ops.c \
	tests/cases/families.h
