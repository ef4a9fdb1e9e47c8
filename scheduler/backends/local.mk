libceria_la_SOURCES += scheduler/backends/builtin.c scheduler/backends/builtin.h
