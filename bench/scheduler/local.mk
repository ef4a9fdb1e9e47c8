# Built on request only. ./run builds the rest, which needs the peers.
EXTRA_PROGRAMS += bench/overhead
bench_overhead_SOURCES = \
	bench/scheduler/ceria_graphs.c \
	bench/scheduler/graphs.c \
	bench/scheduler/measure.c \
	bench/scheduler/overhead.c
bench_overhead_CPPFLAGS = $(AM_CPPFLAGS)
bench_overhead_LDADD = libceria.la

EXTRA_PROGRAMS += bench/requests
bench_requests_SOURCES = bench/scheduler/measure.c bench/scheduler/requests.c
bench_requests_CFLAGS = $(AM_CFLAGS) -fopenmp
bench_requests_LDADD = libceria.la $(PTHREAD_LIBS)
