EXTRA_DIST += bench/scheduler

# Built on request only. ./run builds the rest, which needs the peers.
EXTRA_PROGRAMS += bench/overhead
bench_overhead_SOURCES = \
	bench/scheduler/ceria_graphs.c \
	bench/scheduler/graphs.c \
	bench/scheduler/measure.c \
	bench/scheduler/overhead.c
bench_overhead_CPPFLAGS = $(AM_CPPFLAGS)
bench_overhead_LDADD = libceria.la
