EXTRA_DIST += bench/scheduler
