ceriainclude_HEADERS += tasks/include/ceria/classic.h tasks/include/ceria/task_init.h
libceria_tasks_la_SOURCES += tasks/classic/classic.c tasks/task_init.c
