EXTRA_PROGRAMS += bench/speech/on_ceria
bench_speech_on_ceria_LDADD = libceria-tasks.la libceria.la
