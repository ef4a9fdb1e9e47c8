include bench/scheduler/local.mk
EXTRA_DIST += bench/arrays bench/command bench/convolution bench/cosine bench/devices bench/fft bench/filter bench/gpu bench/mpi bench/observe bench/peers bench/programs bench/signal bench/streams bench/wavelet
include bench/speech/local.mk
