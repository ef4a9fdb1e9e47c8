/* The private side of <ceria/machine.h>. */
#ifndef CERIA_BASE_MACHINE_H
#define CERIA_BASE_MACHINE_H

#include <ceria/machine.h>

/* Reads the description if that has not happened yet. Fails if an environment variable has a wrong value. */
ceria_status ceria__check_machine(ceria_error *error);

#endif
