include bench/scheduler/local.mk
EXTRA_DIST += bench/filter
EXTRA_DIST += bench/command
