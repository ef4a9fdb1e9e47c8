/* Fetches what a job needs from the devices that it does not run on. */
#ifndef CERIA_GATHER_H
#define CERIA_GATHER_H

#include "copies.h"

/* The other devices that ceria__gather would involve, and the bytes that it would copy. */
ceria__lack ceria__find_sources(const ceria__use *use, const ceria__device *target);

/* Fetches the bytes that this use reads and that neither the host nor `target` (NULL for the host) has. They
 * go to the host, or straight to `target` if the backend can do that. Also waits for other devices that work
 * in place on bytes that it will write. The caller holds no lock. */
ceria_status ceria__gather(const ceria__use *use, ceria__device *target, ceria_error *error);

#endif
