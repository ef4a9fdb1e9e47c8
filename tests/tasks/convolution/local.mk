# Static, to reach the internal FIR call.
if HAVE_STATIC
check_PROGRAMS += tests/tasks/convolution/methods
TESTS += tests/tasks/convolution/methods
tests_tasks_convolution_methods_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/tasks
tests_tasks_convolution_methods_LDADD = $(TASK_TEST_LIBS)
tests_tasks_convolution_methods_LDFLAGS = -static
endif
