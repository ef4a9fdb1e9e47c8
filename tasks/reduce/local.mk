ceriainclude_HEADERS += tasks/include/ceria/reduce.h tasks/include/ceria/reduce_macros.h
FLOAT_VECTOR_FILES += tasks/reduce/cpu/row_loops.c tasks/reduce/cpu/row_loops.h
libceria_tasks_la_SOURCES += \
	tasks/reduce/cpu/folds.c \
	tasks/reduce/cpu/folds.h \
	tasks/reduce/distributed_reduction.c \
	tasks/reduce/distributed_reduction.h \
	tasks/reduce/ready_made.c \
	tasks/reduce/reduce_calls.c

# Users' reductions end with this text, so it is the one embedded kernel that is exported.
EXTRA_DIST += tasks/reduce/device/reduce_source.cl
CLEANFILES += tasks/reduce/device/reduce_source.c tasks/reduce/exported_source.c
nodist_libceria_tasks_la_SOURCES += tasks/reduce/exported_source.c
tasks/reduce/exported_source.c: tasks/reduce/device/reduce_source.c
	$(AM_V_GEN){ echo '#include <ceria/reduce.h>' && $(SED) 's/ceria__cl_/ceria_/' tasks/reduce/device/reduce_source.c; } >$@.tmp && \
	mv $@.tmp $@
