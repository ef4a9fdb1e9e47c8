/* For code that stands between the OpenCL backend and the machine's driver. */
#ifndef TESTS_BACKENDS_OPENCL_INTERPOSE_H
#define TESTS_BACKENDS_OPENCL_INTERPOSE_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#define INTERPOSED __attribute__((visibility("default")))

/* The driver's own function of that name. */
#define DRIVERS(function)                                                                                    \
    (__extension__(__typeof__(function) *) dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #function))

#endif
