check_LTLIBRARIES += tests/speech/libclips.la
tests_speech_libclips_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_speech_libclips_la_SOURCES = \
	tests/speech/clips.c tests/speech/clips.h \
	tests/speech/oracle.c tests/speech/oracle.h \
	tests/speech/row_checks.c
SPEECH_TEST_LIBS = tests/speech/libclips.la $(TASK_TEST_LIBS)

speech_tests = tests/speech/features tests/speech/fixed_point tests/speech/refusals
tests_speech_features_CPPFLAGS = $(TEST_CPPFLAGS)
tests_speech_features_LDADD = $(SPEECH_TEST_LIBS)
tests_speech_fixed_point_CPPFLAGS = $(TEST_CPPFLAGS)
tests_speech_fixed_point_LDADD = $(TASK_TEST_LIBS)
tests_speech_refusals_CPPFLAGS = $(TEST_CPPFLAGS)
tests_speech_refusals_LDADD = $(SPEECH_TEST_LIBS)

if HAVE_SNDFILE
speech_tests += tests/speech/command_inputs tests/speech/command_outputs
sound_file_sources = tests/speech/sound_files.c tests/speech/sound_files.h
tests_speech_command_inputs_SOURCES = tests/speech/command_inputs.c $(sound_file_sources)
tests_speech_command_inputs_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS) $(SNDFILE_CFLAGS)
tests_speech_command_inputs_LDADD = $(EXAMPLE_TEST_LIBS) $(SNDFILE_LIBS)
tests_speech_command_outputs_SOURCES = tests/speech/command_outputs.c examples/speech/decimal.c $(sound_file_sources)
tests_speech_command_outputs_CPPFLAGS = $(EXAMPLE_TEST_CPPFLAGS)
tests_speech_command_outputs_LDADD = $(EXAMPLE_TEST_LIBS)
endif

check_PROGRAMS += $(speech_tests)
TESTS += $(speech_tests)

EXTRA_DIST += tests/speech/simulated.sh
if HAVE_OPENCL
check_PROGRAMS += tests/speech/simulated
TESTS += tests/speech/simulated.sh
tests_speech_simulated_CPPFLAGS = $(TEST_CPPFLAGS)
tests_speech_simulated_LDADD = $(SPEECH_TEST_LIBS)
endif
