#include "harness.h"

#include <stdarg.h>
#include <string.h>

CERIA_KERNEL(probe, (IN(uint32_t, src, HALO(1)), OUT(uint32_t, dst, OWN_ELEMENT), PARAM(uint32_t, salt)), {
    const size_t at = (z * height + y) * dst_pitch + x;
    const uint32_t above = y > 0 ? src[(y - 1) * src_pitch + x] : salt;
    dst[at] = 3 * dst[at] + 5 * above + src[y * src_pitch + x] + salt +
              (uint32_t)(x + 7 * y + 11 * z + 13 * width + 17 * height + 19 * depth);
});

const ceria_task *const harness_kernel = &probe;

bool harness_fail(harness *it, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(it->error.message, sizeof it->error.message, format, arguments);
    va_end(arguments);
    return false;
}

bool harness_called(harness *it, const char *entry, ceria_status status) {
    const ceria_error cause = it->error;
    return status == CERIA_OK || harness_fail(it, "%s failed: %s", entry, cause.message);
}

void harness_scramble_host(harness *it) {
    for (size_t i = 0; i < HARNESS_BYTES; i++) {
        it->noise = it->noise * 1664525 + 1013904223;
        it->host[i] = it->host_model[i] = (unsigned char)(it->noise >> 24);
    }
}

bool harness_scramble(harness *it) {
    harness_scramble_host(it);
    if (!harness_copy(it, 0, (harness_tile){.row_bytes = HARNESS_BYTES, .rows = 1}, true) ||
        !harness_called(it, "finish", it->backend->finish(it->device, 0, &it->error)))
        return false;
    harness_scramble_host(it);
    return true;
}

bool harness_copy(harness *it, unsigned queue, harness_tile tile, bool is_upload) {
    for (size_t at = 0, row = 0; row < tile.rows; row++, at += tile.pitch) {
        unsigned char *const device = it->model + tile.offset + at, *const host = it->host_model +
                                                                                  tile.host_offset + at;
        memcpy(is_upload ? device : host, is_upload ? host : device, tile.row_bytes);
    }
    ceria_copy copy = {it->memory,     tile.offset, it->host + tile.host_offset,
                       tile.row_bytes, tile.rows,   tile.pitch};
    const ceria_backend *const backend = it->backend;
    const ceria_status status =
        (is_upload ? backend->upload : backend->download)(it->device, queue, &copy, &it->error);
    return harness_called(it, is_upload ? "upload" : "download", status);
}

static ceria_span in_model(harness *it, const ceria_device_view *view) {
    return (ceria_span){(char *)it + ((char *)it->model - (char *)it + view->offset), view->row_bytes,
                        view->rows, view->pitch};
}

bool harness_launch(harness *it, unsigned queue, ceria_launch launch, ceria_device_view in,
                    ceria_device_view out) {
    static probe_params params; /* changed after the launch, which must have taken a copy */
    params.salt = it->noise;
    const ceria_span spans[] = {in_model(it, &in), in_model(it, &out)};
    ceria_call call = {.range = launch.range, .in = spans, .out = spans + 1, .params = &params};
    memcpy(call.begin, launch.begin, sizeof call.begin);
    memcpy(call.end, launch.end, sizeof call.end);
    probe.run(&call);

    in.memory = out.memory = it->memory;
    launch.task = &probe;
    launch.in = &in;
    launch.out = &out;
    launch.in_count = launch.out_count = 1;
    launch.params = &params;
    const ceria_status status = it->backend->launch(it->device, queue, &launch, &it->error);
    params.salt = ++it->noise;
    return harness_called(it, "launch", status);
}

bool harness_compare(harness *it, const char *where, const void *found, const void *expected, size_t bytes) {
    const unsigned char *const a = found, *const b = expected;
    for (size_t i = 0; i < bytes; i++)
        if (a[i] != b[i])
            return harness_fail(it, "byte %zu %s is 0x%02x, and should be 0x%02x", i, where, a[i], b[i]);
    return true;
}

bool harness_verify(harness *it, unsigned queue) {
    static unsigned char seen[HARNESS_GUARD + HARNESS_BYTES + HARNESS_GUARD], expected[sizeof seen];
    memset(seen, 0xa5, sizeof seen);
    memcpy(expected, seen, sizeof seen);
    memcpy(expected + HARNESS_GUARD, it->model, HARNESS_BYTES);
    const ceria_copy all = {it->memory, 0, seen + HARNESS_GUARD, HARNESS_BYTES, 1, 0};
    const ceria_backend *const backend = it->backend;
    return harness_called(it, "finish", backend->finish(it->device, queue, &it->error)) &&
           harness_compare(it, "on the host", it->host, it->host_model, HARNESS_BYTES) &&
           harness_called(it, "download", backend->download(it->device, queue, &all, &it->error)) &&
           harness_called(it, "finish", backend->finish(it->device, queue, &it->error)) &&
           harness_compare(it, "on the device", seen + HARNESS_GUARD, it->model, HARNESS_BYTES) &&
           harness_compare(it, "around a download", seen, expected, sizeof seen);
}
