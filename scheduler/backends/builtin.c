#include "builtin.h"

#include <config.h>

#ifdef HAVE_OPENCL
extern const ceria_backend ceria__opencl_backend;
#endif

const ceria_backend *const ceria__builtin_backends[] = {
#ifdef HAVE_OPENCL
    &ceria__opencl_backend,
#endif
    NULL};
