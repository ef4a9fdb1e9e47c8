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

static void store(const opencl_device *device, const char *key, cl_program program) {
    size_t bytes = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
    unsigned char *binary = bytes ? malloc(bytes) : NULL;
    if (binary && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        device->services->store_program(key, binary, bytes);
    free(binary);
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
