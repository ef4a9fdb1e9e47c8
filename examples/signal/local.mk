noinst_PROGRAMS += examples/fm-receiver
examples_fm_receiver_SOURCES = examples/signal/fm_receiver.c
examples_fm_receiver_LDADD = libceria-tasks.la libceria.la -lm

if HAVE_SNDFILE
noinst_PROGRAMS += examples/noise-gate
examples_noise_gate_SOURCES = examples/signal/noise_gate.c
examples_noise_gate_CPPFLAGS = $(AM_CPPFLAGS) $(SNDFILE_CFLAGS)
examples_noise_gate_LDADD = libceria-tasks.la libceria.la $(SNDFILE_LIBS)
endif
