#include "rig.h"

#include <stdarg.h>
#include <string.h>

CERIA_KERNEL(probe, (IN(uint32_t, src, HALO(1)), OUT(uint32_t, dst, OWN_ELEMENT), PARAM(uint32_t, salt)), {
    const size_t at = (z * height + y) * dst_pitch + x;
    const uint32_t above = y > 0 ? src[(y - 1) * src_pitch + x] : salt;
    dst[at] = 3 * dst[at] + 5 * above + src[y * src_pitch + x] + salt +
              (uint32_t)(x + 7 * y + 11 * z + 13 * width + 17 * height + 19 * depth);
});

const ceria_task *const rig_kernel = &probe;

bool rig_fail(rig *it, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(it->error.message, sizeof it->error.message, format, arguments);
    va_end(arguments);
    return false;
}

bool rig_called(rig *it, const char *entry, ceria_status status) {
    const ceria_error cause = it->error;
    return status == CERIA_OK || rig_fail(it, "%s failed: %s", entry, cause.message);
}

void rig_scramble_host(rig *it) {
    for (size_t i = 0; i < RIG_BYTES; i++) {
        it->noise = it->noise * 1664525 + 1013904223;
        it->host[i] = it->host_model[i] = (unsigned char)(it->noise >> 24);
    }
}

bool rig_scramble(rig *it) {
    rig_scramble_host(it);
    if (!rig_copy(it, 0, (rig_tile){.row_bytes = RIG_BYTES, .rows = 1}, true) ||
        !rig_called(it, "finish", it->backend->finish(it->device, 0, &it->error)))
        return false;
    rig_scramble_host(it);
    return true;
}

bool rig_copy(rig *it, unsigned queue, rig_tile tile, bool is_upload) {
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
    return rig_called(it, is_upload ? "upload" : "download", status);
}

static ceria_span in_model(rig *it, const ceria_device_view *view) {
    return (ceria_span){(char *)it + ((char *)it->model - (char *)it + view->offset), view->row_bytes,
                        view->rows, view->pitch};
}

bool rig_launch(rig *it, unsigned queue, ceria_launch launch, ceria_device_view in, ceria_device_view out) {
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
    return rig_called(it, "launch", status);
}

bool rig_compare(rig *it, const char *where, const void *found, const void *expected, size_t bytes) {
    const unsigned char *const a = found, *const b = expected;
    for (size_t i = 0; i < bytes; i++)
        if (a[i] != b[i])
            return rig_fail(it, "byte %zu %s is 0x%02x, and should be 0x%02x", i, where, a[i], b[i]);
    return true;
}

bool rig_verify(rig *it, unsigned queue) {
    static unsigned char seen[RIG_GUARD + RIG_BYTES + RIG_GUARD], expected[sizeof seen];
    memset(seen, 0xa5, sizeof seen);
    memcpy(expected, seen, sizeof seen);
    memcpy(expected + RIG_GUARD, it->model, RIG_BYTES);
    const ceria_copy all = {it->memory, 0, seen + RIG_GUARD, RIG_BYTES, 1, 0};
    const ceria_backend *const backend = it->backend;
    return rig_called(it, "finish", backend->finish(it->device, queue, &it->error)) &&
           rig_compare(it, "on the host", it->host, it->host_model, RIG_BYTES) &&
           rig_called(it, "download", backend->download(it->device, queue, &all, &it->error)) &&
           rig_called(it, "finish", backend->finish(it->device, queue, &it->error)) &&
           rig_compare(it, "on the device", seen + RIG_GUARD, it->model, RIG_BYTES) &&
           rig_compare(it, "around a download", seen, expected, sizeof seen);
}
