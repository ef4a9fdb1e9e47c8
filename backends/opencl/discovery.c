/* Lists the devices of all platforms that can build and run Ceria's kernels. */
#include "opencl.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 32, MAX_TEXT = 1024 };
enum { DISCRETE_GPU, INTEGRATED_GPU, OTHER_DEVICE, UNUSABLE };

/* For cl_ulong and bit-field properties. A failed query gives 0. */
static cl_ulong number_of(cl_device_id id, cl_device_info property) {
    cl_ulong value = 0;
    clGetDeviceInfo(id, property, sizeof value, &value, NULL);
    return value;
}

/* For cl_uint and cl_bool properties. */
static cl_uint word_of(cl_device_id id, cl_device_info property) {
    cl_uint value = 0;
    clGetDeviceInfo(id, property, sizeof value, &value, NULL);
    return value;
}

static size_t bytes_of(cl_device_id id, cl_device_info property) {
    const cl_ulong bytes = number_of(id, property);
    return bytes < SIZE_MAX ? (size_t)bytes : SIZE_MAX;
}

static bool compiles_opencl_c_1_2(cl_device_id id) {
    char version[MAX_TEXT] = "";
    clGetDeviceInfo(id, CL_DEVICE_OPENCL_C_VERSION, sizeof version, version, NULL);
    static const char oldest[] = "OpenCL C 1.2";
    return word_of(id, CL_DEVICE_COMPILER_AVAILABLE) && strncmp(version, oldest, sizeof oldest - 1) >= 0;
}

/* OpenCL converts nothing that is in a buffer. */
static bool has_hosts_byte_order(cl_device_id id) {
    return !word_of(id, CL_DEVICE_ENDIAN_LITTLE) == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static int rank_of(cl_device_id id) {
    if (!word_of(id, CL_DEVICE_AVAILABLE) || !compiles_opencl_c_1_2(id) || !has_hosts_byte_order(id))
        return UNUSABLE;
    if (!(number_of(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU))
        return OTHER_DEVICE;
    return word_of(id, CL_DEVICE_HOST_UNIFIED_MEMORY) ? INTEGRATED_GPU : DISCRETE_GPU;
}

static ceria_status list_devices(cl_device_id ids[MAX_DEVICES], size_t *count, ceria_error *error) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    const cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && platform_count == 0))
        return CERIA_FAIL(error, CERIA_NOT_FOUND,
                          "no OpenCL platform was found: install a driver (pocl-opencl-icd runs on the "
                          "CPU), or check OCL_ICD_VENDORS");
    if (code != CL_SUCCESS)
        return ceria__opencl_check(code, "list its platforms", error);

    /* A platform with no device, or with a broken driver, must not hide the others. */
    for (size_t i = 0; i < platform_count && i < MAX_PLATFORMS && *count < MAX_DEVICES; i++) {
        const cl_uint room = (cl_uint)(MAX_DEVICES - *count);
        cl_uint found = 0;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, ids + *count, &found) == CL_SUCCESS)
            *count += found < room ? found : room;
    }
    return CERIA_OK;
}

static ceria_status find_among_all(size_t index, cl_device_id *id, ceria_error *error) {
    /* Drivers start up in the first listing, and PoCL shows no device to a second thread meanwhile. */
    static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
    cl_device_id ids[MAX_DEVICES];
    size_t count = 0, usable = 0;
    pthread_mutex_lock(&listing);
    const ceria_status status = list_devices(ids, &count, error);
    pthread_mutex_unlock(&listing);
    if (status != CERIA_OK)
        return status;

    for (int rank = 0; rank < UNUSABLE; rank++)
        for (size_t i = 0; i < count; i++)
            if (rank_of(ids[i]) == rank && usable++ == index) {
                *id = ids[i];
                return CERIA_OK;
            }
    if (count == 0)
        return CERIA_FAIL(error, CERIA_NOT_FOUND, "OpenCL is installed, but no platform has a device");
    if (usable == 0)
        return CERIA_FAIL(error, CERIA_NOT_FOUND,
                          "no OpenCL device can compile OpenCL C 1.2 and has the host's byte order");
    return CERIA_FAIL(error, CERIA_NOT_FOUND, "there is no OpenCL device %zu: the last is opencl:%zu", index,
                      usable - 1);
}

/* CERIA_OPENCL_DEVICE hides all devices but one, which becomes opencl:0. */
ceria_status ceria__opencl_find(size_t index, cl_device_id *id, ceria_error *error) {
    const char *const chosen = getenv("CERIA_OPENCL_DEVICE");
    if (!chosen || !chosen[0])
        return find_among_all(index, id, error);
    if (chosen[strspn(chosen, "0123456789")])
        return CERIA_FAIL(error, CERIA_INVALID, "CERIA_OPENCL_DEVICE must be a device's number, not \"%s\"",
                          chosen);
    if (index > 0)
        return CERIA_FAIL(error, CERIA_NOT_FOUND,
                          "there is no OpenCL device %zu: CERIA_OPENCL_DEVICE leaves only opencl:0", index);
    return find_among_all(strtoul(chosen, NULL, 10), id, error);
}

static ceria_status describe(cl_device_id id, ceria_device_info *info, ceria_error *error) {
    char name[MAX_TEXT] = "";
    clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name, name, NULL);
    snprintf(info->description, sizeof info->description, "%.*s", (int)sizeof info->description - 1, name);
    info->shares_memory = word_of(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    info->is_gpu = rank_of(id) < OTHER_DEVICE;
    info->lacks_double = !number_of(id, CL_DEVICE_DOUBLE_FP_CONFIG);
    info->compute_units = word_of(id, CL_DEVICE_MAX_COMPUTE_UNITS);
    info->memory_bytes = bytes_of(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_buffer_bytes = bytes_of(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->local_bytes = bytes_of(id, CL_DEVICE_LOCAL_MEM_SIZE);
    return ceria__opencl_check(clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof info->max_group_size,
                                               &info->max_group_size, NULL),
                               "describe a device", error);
}

ceria_status ceria__opencl_describe(size_t index, ceria_device_info *info, ceria_error *error) {
    cl_device_id id = NULL;
    const ceria_status status = ceria__opencl_find(index, &id, error);
    return status ? status : describe(id, info, error);
}

ceria_status ceria__opencl_find_in(cl_context context, size_t index, cl_device_id *id,
                                   ceria_device_info *info, ceria_error *error) {
    cl_device_id ids[MAX_DEVICES];
    size_t bytes = 0;
    const cl_int code = clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof ids, ids, &bytes);
    if (code != CL_SUCCESS)
        return ceria__opencl_check(code, "list the context's devices", error);
    if (index >= bytes / sizeof(cl_device_id))
        return CERIA_FAIL(error, CERIA_NOT_FOUND, "the context has no device %zu, because it has only %zu",
                          index, bytes / sizeof(cl_device_id));
    *id = ids[index];
    return describe(*id, info, error);
}
