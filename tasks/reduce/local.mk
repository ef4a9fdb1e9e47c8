ceriainclude_HEADERS += tasks/include/ceria/reduce.h tasks/include/ceria/reduce_macros.h
FLOAT_VECTOR_FILES += tasks/reduce/row_loops.c tasks/reduce/row_loops.h
libceria_tasks_la_SOURCES += \
	tasks/reduce/folds.c \
	tasks/reduce/folds.h \
	tasks/reduce/spread_reduction.c \
	tasks/reduce/spread_reduction.h \
	tasks/reduce/ready_made.c \
	tasks/reduce/reduce_calls.c

# Users' reductions end with this text, so it is the one embedded kernel that is exported.
EXTRA_DIST += tasks/reduce/reduce_source.cl
CLEANFILES += tasks/reduce/reduce_source.c tasks/reduce/exported_source.c
nodist_libceria_tasks_la_SOURCES += tasks/reduce/exported_source.c
tasks/reduce/exported_source.c: tasks/reduce/reduce_source.c
	$(AM_V_GEN){ echo '#include <ceria/reduce.h>' && $(SED) 's/ceria__cl_/ceria_/' tasks/reduce/reduce_source.c; } >$@.tmp && \
	mv $@.tmp $@
