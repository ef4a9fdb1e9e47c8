EXTRA_DIST += tests/tools/speech/data

if HAVE_SNDFILE
check_PROGRAMS += tests/tools/speech/command_inputs
TESTS += tests/tools/speech/command_inputs
tests_tools_speech_command_inputs_SOURCES = tests/tools/speech/command_inputs.c tests/tools/speech/sound_files.c tests/tools/speech/sound_files.h
tests_tools_speech_command_inputs_CPPFLAGS = $(TOOL_TEST_CPPFLAGS) $(SNDFILE_CFLAGS)
tests_tools_speech_command_inputs_LDADD = $(TOOL_TEST_LIBS) $(SNDFILE_LIBS)

check_PROGRAMS += tests/tools/speech/command_outputs
TESTS += tests/tools/speech/command_outputs
tests_tools_speech_command_outputs_SOURCES = tests/tools/speech/command_outputs.c tools/speech/decimal.c tests/tools/speech/sound_files.c tests/tools/speech/sound_files.h
tests_tools_speech_command_outputs_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_speech_command_outputs_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/speech/command_ffmpeg
TESTS += tests/tools/speech/command_ffmpeg
tests_tools_speech_command_ffmpeg_SOURCES = tests/tools/speech/command_ffmpeg.c tests/tools/speech/sound_files.c tests/tools/speech/sound_files.h
tests_tools_speech_command_ffmpeg_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_speech_command_ffmpeg_LDADD = $(TOOL_TEST_LIBS)

check_PROGRAMS += tests/tools/speech/command_lists
TESTS += tests/tools/speech/command_lists
tests_tools_speech_command_lists_SOURCES = tests/tools/speech/command_lists.c tests/tools/speech/sound_files.c tests/tools/speech/sound_files.h
tests_tools_speech_command_lists_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
tests_tools_speech_command_lists_LDADD = $(TOOL_TEST_LIBS)
endif
