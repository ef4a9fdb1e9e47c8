libceria_la_SOURCES += \
	scheduler/jobs/backlog.c \
	scheduler/jobs/callback.c scheduler/jobs/callback.h \
	scheduler/jobs/draft.c scheduler/jobs/draft.h \
	scheduler/jobs/draft_views.c \
	scheduler/jobs/failures.c scheduler/jobs/failures.h \
	scheduler/jobs/job.c scheduler/jobs/job.h \
	scheduler/jobs/ordering.c \
	scheduler/jobs/queue.h \
	scheduler/jobs/refusals.c scheduler/jobs/refusals.h \
	scheduler/jobs/scope.h \
	scheduler/jobs/spawn.c scheduler/jobs/spawn.h \
	scheduler/jobs/wait.c
