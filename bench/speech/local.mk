EXTRA_DIST += bench/speech/command bench/speech/compare.py bench/speech/peers.py \
	bench/speech/corpus bench/speech/corpus.py bench/speech/run

EXTRA_PROGRAMS += bench/speech/on_ceria
bench_speech_on_ceria_LDADD = libceria-tasks.la libceria.la
