include bench/scheduler/local.mk
include bench/speech/local.mk
