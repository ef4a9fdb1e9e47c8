check_LTLIBRARIES += tests/tasks/speech/libclips.la
tests_tasks_speech_libclips_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_speech_libclips_la_SOURCES = \
	tests/tasks/speech/clips.c tests/tasks/speech/clips.h \
	tests/tasks/speech/oracle.c tests/tasks/speech/oracle.h \
	tests/tasks/speech/row_checks.c

check_PROGRAMS += tests/tasks/speech/features
TESTS += tests/tasks/speech/features
tests_tasks_speech_features_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_speech_features_LDADD = tests/tasks/speech/libclips.la $(TASK_TEST_LIBS)

check_PROGRAMS += tests/tasks/speech/fixed_point
TESTS += tests/tasks/speech/fixed_point
tests_tasks_speech_fixed_point_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_speech_fixed_point_LDADD = $(TASK_TEST_LIBS)

check_PROGRAMS += tests/tasks/speech/refusals
TESTS += tests/tasks/speech/refusals
tests_tasks_speech_refusals_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_speech_refusals_LDADD = tests/tasks/speech/libclips.la $(TASK_TEST_LIBS)

if HAVE_OPENCL
check_PROGRAMS += tests/tasks/speech/simulated
tests_tasks_speech_simulated_CPPFLAGS = $(TEST_CPPFLAGS)
tests_tasks_speech_simulated_LDADD = tests/tasks/speech/libclips.la $(TASK_TEST_LIBS)

TESTS += tests/tasks/speech/simulated.sh
EXTRA_DIST += tests/tasks/speech/simulated.sh
endif
