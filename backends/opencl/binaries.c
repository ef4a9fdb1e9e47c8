/* Keeps built programs in the library's disk cache. */
#include "opencl.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT = 1024 };

/* All that goes into a binary, for the caller to free. NULL if it is not to be cached. */
static char *make_key(const opencl_device *device, const char *source, const char *options) {
    char platform[MAX_TEXT] = "", name[MAX_TEXT] = "", version[MAX_TEXT] = "", driver[MAX_TEXT] = "";
    cl_platform_id id = NULL;
    char *key = NULL;
    if (clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof id, &id, NULL) ||
        clGetPlatformInfo(id, CL_PLATFORM_VERSION, sizeof platform, platform, NULL) ||
        clGetDeviceInfo(device->id, CL_DEVICE_NAME, sizeof name, name, NULL) ||
        clGetDeviceInfo(device->id, CL_DEVICE_VERSION, sizeof version, version, NULL) ||
        clGetDeviceInfo(device->id, CL_DRIVER_VERSION, sizeof driver, driver, NULL))
        return NULL;
    /* PoCL has a cache of its own, and compiles every kernel once more to make a binary. */
    if (strstr(platform, "PoCL") && !getenv("CERIA_CACHE"))
        return NULL;
    return asprintf(&key, "%s\n%s\n%s\n%s\n%s\n%s", platform, name, version, driver, options, source) < 0
               ? NULL
               : key;
}

static cl_program load(const opencl_device *device, const char *key, const char *options) {
    size_t bytes = 0;
    unsigned char *const binary = device->services->load_program(key, &bytes);
    cl_program program = binary ? clCreateProgramWithBinary(device->context, 1, &device->id, &bytes,
                                                            (const unsigned char *[]){binary}, NULL, NULL)
                                : NULL;
    free(binary);
    if (!program || clBuildProgram(program, 1, &device->id, options, NULL, NULL) == CL_SUCCESS)
        return program;
    clReleaseProgram(program);
    return NULL;
}

/* The sizes are those of all devices of the context, or in PoCL 3 of those that it was built for. Either way,
 * only this device has a binary. */
static void store(const opencl_device *device, const char *key, cl_program program) {
    size_t sizes[MAX_DEVICES], listed = 0, own = 0, built = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &listed) != CL_SUCCESS)
        return;
    const size_t count = listed / sizeof *sizes;
    for (size_t i = 0; i < count; i++) {
        own = sizes[i] ? i : own;
        built += sizes[i] > 0;
    }
    unsigned char *binaries[MAX_DEVICES] = {NULL};
    binaries[own] = built == 1 ? malloc(sizes[own]) : NULL;
    if (binaries[own] && clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries,
                                          NULL) == CL_SUCCESS)
        device->services->store_program(key, binaries[own], sizes[own]);
    free(binaries[own]);
}

cl_int ceria__opencl_build(const opencl_device *device, const char *source, const char *options,
                           cl_program *program) {
    /* A file that the source includes would be no part of the key. */
    char *const key = strstr(source, "#include") ? NULL : make_key(device, source, options);
    cl_int code = CL_SUCCESS;
    *program = key ? load(device, key, options) : NULL;
    if (!*program) {
        *program = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
        if (code == CL_SUCCESS)
            code = clBuildProgram(*program, 1, &device->id, options, NULL, NULL);
        if (code == CL_SUCCESS && key)
            store(device, key, *program);
    }
    free(key);
    return code;
}
