include bench/scheduler/local.mk
