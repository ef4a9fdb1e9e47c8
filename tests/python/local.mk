TESTS += tests/python/run
EXTRA_DIST += python tests/python
AM_TESTS_ENVIRONMENT += export TEST_CFLAGS='-I$(srcdir)/scheduler/include -I$(srcdir)/tasks/include $(AM_CFLAGS) $(CFLAGS)';
