lib_LTLIBRARIES += libceria.la
pkgconfig_DATA += scheduler/ceria.pc
include_HEADERS += scheduler/include/ceria.h
ceriainclude_HEADERS += \
	scheduler/include/ceria/backend.h \
	scheduler/include/ceria/kernel.h \
	scheduler/include/ceria/kernel_macros.h \
	scheduler/include/ceria/layer.h \
	scheduler/include/ceria/ranks.h \
	scheduler/include/ceria/status.h \
	scheduler/include/ceria/task.h

libceria_la_SOURCES = \
	scheduler/area.c \
	scheduler/area.h \
	scheduler/backlog.c \
	scheduler/batch.c \
	scheduler/body.c \
	scheduler/brevity.c \
	scheduler/brevity.h \
	scheduler/buffer.c \
	scheduler/buffer.h \
	scheduler/callback.c \
	scheduler/callback.h \
	scheduler/check.c \
	scheduler/counts.h \
	scheduler/cpu_count.c \
	scheduler/cpu_count.h \
	scheduler/cues.c \
	scheduler/draft.c \
	scheduler/draft.h \
	scheduler/draft_views.c \
	scheduler/execute.c \
	scheduler/failures.c \
	scheduler/failures.h \
	scheduler/fusion.c \
	scheduler/fusion.h \
	scheduler/gate.c \
	scheduler/gate.h \
	scheduler/graph.c \
	scheduler/graph.h \
	scheduler/job.c \
	scheduler/job.h \
	scheduler/lane_plan.c \
	scheduler/lanes.c \
	scheduler/lanes.h \
	scheduler/layer.c \
	scheduler/layered.h \
	scheduler/memory.c \
	scheduler/memory.h \
	scheduler/ordering.c \
	scheduler/parallel_for.c \
	scheduler/queue.h \
	scheduler/range.c \
	scheduler/ranks.c \
	scheduler/refusals.c \
	scheduler/refusals.h \
	scheduler/regions.c \
	scheduler/regions.h \
	scheduler/replay.c \
	scheduler/rest.c \
	scheduler/rounds.c \
	scheduler/scheduler.c \
	scheduler/scheduler.h \
	scheduler/scope.h \
	scheduler/spawn.c \
	scheduler/spawn.h \
	scheduler/spin.h \
	scheduler/status.c \
	scheduler/strips.c \
	scheduler/threads.c \
	scheduler/view.c \
	scheduler/wait.c \
	scheduler/work.c \
	scheduler/work.h
libceria_la_CFLAGS = $(AM_CFLAGS) $(LIBUV_CFLAGS)
libceria_la_LIBADD = $(LIBUV_LIBS) $(PTHREAD_LIBS)
libceria_la_LDFLAGS = -no-undefined -version-info 0:0:0
