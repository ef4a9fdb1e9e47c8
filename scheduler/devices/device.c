#include "device.h"

#include "../core/descriptor.h"
#include "../trace/tracer.h"
#include "device_memory.h"
#include "loader.h"
#include "perf_model.h"
#include "timestamps.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LISTED = 256 }; /* devices of one backend */

ceria_status ceria__init_devices(ceria_scheduler *scheduler, const ceria_options *options,
                                 ceria_error *error) {
    size_t count = 0;
    while (options->backends && options->backends[count])
        count++;
    ceria__devices *const devices = scheduler->devices = calloc(1, sizeof *devices);
    if (devices) {
        devices->mutex = devices->wrapped_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        devices->given = calloc(count + 1, sizeof *devices->given);
        devices->memory_limit = options->device_memory;
        devices->tracer = scheduler->tracer;
        devices->scheduler = scheduler;
    }
    if (!devices || !devices->given)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a scheduler");
    for (size_t i = 0; i < count; i++) {
        if (ceria__check_backend(options->backends[i], "a backend", error) != CERIA_OK)
            return CERIA_INVALID;
        for (size_t other = 0; other < i; other++)
            if (strcmp(devices->given[other]->name, options->backends[i]->name) == 0)
                return ceria_set_error(error, CERIA_INVALID, "two backends are named \"%s\"",
                                       options->backends[i]->name);
        devices->given[i] = options->backends[i];
    }
    if (!options->device)
        return CERIA_OK;
    return ceria__open_device(scheduler, options->device, &scheduler->default_device, error);
}

void ceria__close_devices(ceria_scheduler *scheduler) {
    ceria__devices *const devices = scheduler->devices;
    if (!devices)
        return;
    for (unsigned i = 0; i < devices->count; i++) {
        ceria__device *const device = devices->open[i];
        ceria__empty_device(device);
        ceria__stop_timestamps(device);
        device->backend->close(device->handle);
        for (ceria__native *native = device->natives, *next; native; native = next) {
            next = native->next;
            free(native);
        }
        ceria__event_destroy(&device->has_written);
        pthread_mutex_destroy(&device->mutex);
        free(device);
    }
    ceria__free_perf_model(devices->perf_model);
    pthread_mutex_destroy(&devices->mutex);
    pthread_mutex_destroy(&devices->wrapped_mutex);
    free(devices->given);
    free(devices);
}

typedef struct address {
    char backend[CERIA__MAX_BACKEND_NAME + 1];
    size_t index;
} address;

/* "NAME" or "NAME:INDEX". */
static ceria_status parse(const char *name, address *parsed, ceria_error *error) {
    enum { MAX_DIGITS = 6 };
    const size_t length = strcspn(name, ":");
    const char *const number = name[length] ? name + length + 1 : "0";
    const size_t digits = strspn(number, "0123456789");
    *parsed = (address){.index = strtoul(number, NULL, 10)};
    if (length > CERIA__MAX_BACKEND_NAME || !digits || digits > MAX_DIGITS || number[digits] ||
        memchr(name, '/', length))
        return ceria_set_error(error, CERIA_NOT_FOUND, "there is no device \"%s\"", name);
    memcpy(parsed->backend, name, length);
    return CERIA_OK;
}

static const ceria_backend *find_given(const ceria__devices *devices, const char *name) {
    const ceria_backend **at = devices->given;
    while (*at && strcmp((*at)->name, name) != 0)
        at++;
    return *at;
}

static const ceria_backend *find_backend(const ceria__devices *devices, const char *name,
                                         ceria_error *error) {
    const ceria_backend *const given = find_given(devices, name);
    return given ? given : ceria_load_backend(name, error);
}

static ceria__device *find_open(ceria__devices *devices, const char *backend, size_t index) {
    const unsigned count = atomic_load(&devices->count);
    for (unsigned i = 0; i < count; i++)
        if (devices->open[i]->index == index && strcmp(devices->open[i]->backend->name, backend) == 0)
            return devices->open[i];
    return NULL;
}

static void name_device(const ceria_backend *backend, size_t index, ceria_device_info *info) {
    info->is_host = false;
    info->description[sizeof info->description - 1] = '\0';
    snprintf(info->name, sizeof info->name, "%s:%zu", backend->name, index);
}

static ceria_status describe(const ceria_backend *backend, size_t index, ceria_device_info *info,
                             ceria_error *error) {
    *info = (ceria_device_info){0};
    error->message[0] = '\0';
    error->status = backend->describe(index, info, error);
    name_device(backend, index, info);
    return error->status;
}

static size_t within(size_t bytes, size_t limit) {
    return limit && limit < bytes ? limit : bytes;
}

static ceria_status open_handle(ceria__device *device, void *context, ceria_error *error) {
    const ceria_backend *const backend = device->backend;
    if (!context)
        return describe(backend, device->index, &device->info, error)
                   ? error->status
                   : backend->open(device->index, &ceria_backend_services, &device->handle, error);
    if (!backend->adopt_context)
        return ceria_set_error(error, CERIA_INVALID, "the backend %s cannot use a program's context",
                               backend->name);
    const ceria_status status = backend->adopt_context(context, device->index, &ceria_backend_services,
                                                       &device->info, &device->handle, error);
    name_device(backend, device->index, &device->info);
    return status;
}

static ceria_status start(ceria__device *device, void *context, size_t memory_limit, ceria_error *error) {
    const uint64_t begin = ceria__now();
    error->message[0] = '\0';
    error->status = open_handle(device, context, error);
    /* Leave some memory for a GPU's driver and display. */
    const size_t memory = device->info.memory_bytes, spared = device->info.is_gpu ? memory / 8 : 0;
    device->capacity = within(within(PTRDIFF_MAX, memory - spared), memory_limit);
    device->max_block = within(device->capacity, device->info.max_buffer_bytes);
    ceria__store_relaxed(&device->start_up, (double)(ceria__now() - begin));
    return error->status;
}

/* Under the mutex. `context` is the program's, or NULL. */
static ceria__device *add_device(ceria__devices *devices, const ceria_backend *backend, size_t index,
                                 void *context, ceria_error *error) {
    ceria__device *device = find_open(devices, backend->name, index);
    if (device && context)
        ceria_set_error(error, CERIA_INVALID, "%s is open already, so it cannot be given a context",
                        device->info.name);
    if (device)
        return context ? NULL : device;
    if (devices->count == CERIA__MAX_DEVICES) {
        ceria_set_error(error, CERIA_INVALID, "a scheduler can use at most %d devices", CERIA__MAX_DEVICES);
        return NULL;
    }
    if (!(device = malloc(sizeof *device))) {
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory to open a device");
        return NULL;
    }
    *device = (ceria__device){.backend = &device->table,
                              .table = ceria__whole_table(backend),
                              .scheduler = devices->scheduler,
                              .index = index,
                              .number = devices->count,
                              .mutex = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&device->replicas);
    if (start(device, context, devices->memory_limit, error) != CERIA_OK) {
        free(device);
        return NULL;
    }
    device->log = ceria__log_for_device(devices->tracer, device->number, device->info.name);
    ceria__start_timestamps(device);
    ceria__event_init(&device->has_written);
    devices->open[device->number] = device;
    atomic_store(&devices->count, device->number + 1);
    return device;
}

static ceria_status pass_on(const ceria_error *cause, ceria_error *error) {
    return ceria_set_error(error, cause->status, "%s", cause->message);
}

static ceria_status open_named(ceria_scheduler *scheduler, const char *name, void *context,
                               ceria__device **device, ceria_error *error) {
    ceria__devices *const devices = scheduler->devices;
    address wanted;
    if (parse(name, &wanted, error) != CERIA_OK)
        return CERIA_NOT_FOUND;
    if (!context && (*device = find_open(devices, wanted.backend, wanted.index)))
        return CERIA_OK;
    ceria_error cause;
    const ceria_backend *const backend = find_backend(devices, wanted.backend, &cause);
    if (backend) {
        pthread_mutex_lock(&devices->mutex);
        atomic_store(&scheduler->has_devices, true);
        *device = add_device(devices, backend, wanted.index, context, &cause);
        pthread_mutex_unlock(&devices->mutex);
    }
    return *device ? CERIA_OK : pass_on(&cause, error);
}

ceria_status ceria__open_device(ceria_scheduler *scheduler, const char *name, ceria__device **device,
                                ceria_error *error) {
    *device = NULL;
    if (strcmp(name, "cpu") == 0)
        return CERIA_OK;
    if (strcmp(name, "any") != 0)
        return open_named(scheduler, name, NULL, device, error);
    if (!atomic_load(&scheduler->has_devices))
        atomic_store(&scheduler->has_devices, true);
    *device = &scheduler->devices->any;
    return CERIA_OK;
}

ceria_status ceria__adopt_context(ceria_scheduler *scheduler, const char *name, void *context,
                                  ceria_error *error) {
    ceria__device *device = NULL;
    return open_named(scheduler, name, context, &device, error);
}

/* A walk over the devices of backends. */
typedef struct listing {
    const ceria__devices *devices;
    ceria_device_visitor *visit;
    void *data;
    const ceria_backend *backend; /* the device being visited */
    size_t index;
} listing;

static void list_problem(const listing *list, const char *name, const ceria_error *problem) {
    ceria_device_info info = {0};
    snprintf(info.name, sizeof info.name, "%s", name);
    list->visit(&info, problem, list->data);
}

static void list_backend(listing *list, const ceria_backend *backend) {
    ceria_device_info info;
    ceria_error problem = {0};
    list->backend = backend;
    for (list->index = 0; list->index < MAX_LISTED && !describe(backend, list->index, &info, &problem);
         list->index++)
        list->visit(&info, NULL, list->data);
    if (problem.status && (list->index == 0 || problem.status != CERIA_NOT_FOUND))
        list_problem(list, list->index ? info.name : backend->name, &problem);
}

static void list_plugin(const char *name, const ceria_error *problem, void *context) {
    listing *const list = context;
    if (!problem && find_given(list->devices, name))
        return;
    ceria_error cause;
    const ceria_backend *const backend = problem ? NULL : ceria_load_backend(name, &cause);
    if (backend)
        list_backend(list, backend);
    else
        list_problem(list, name, problem ? problem : &cause);
}

static void list_given(listing *list) {
    for (const ceria_backend **at = list->devices->given; *at; at++)
        list_backend(list, *at);
}

typedef struct opening {
    ceria__devices *devices;
    listing list;
} opening;

static void open_listed(const ceria_device_info *info, const ceria_error *problem, void *data) {
    (void)info;
    opening *const all = data;
    ceria_error ignored;
    if (!problem)
        add_device(all->devices, all->list.backend, all->list.index, NULL, &ignored);
}

void ceria__open_all_devices(ceria__devices *devices) {
    pthread_mutex_lock(&devices->mutex);
    opening all = {devices, {.devices = devices, .visit = open_listed, .data = &all}};
    if (!atomic_load(&devices->has_searched)) {
        list_given(&all.list);
        if (!devices->given[0])
            ceria__visit_plugins(list_plugin, &all.list);
    }
    atomic_store(&devices->has_searched, true);
    pthread_mutex_unlock(&devices->mutex);
}

const void *ceria__own_body(const ceria_backend *backend, const ceria_task *task) {
    for (const ceria_own_body *own = backend->bodies; own && own->task; own++)
        if (strcmp(own->task, task->name) == 0)
            return own->body;
    return NULL;
}

ceria_native_body *ceria__native_body(const ceria__device *device, const ceria_task *task) {
    const ceria__native *native = atomic_load(&device->natives);
    while (native && native->task != task)
        native = native->next;
    return native ? native->body : NULL;
}

static bool backend_runs(const ceria_backend *backend, const ceria_task *task, bool has_range) {
    return ceria__own_body(backend, task) ||
           (has_range && (backend->can_run ? backend->can_run(task) : task->body || task->entry));
}

static bool device_runs(const ceria__device *device, const ceria_task *task, bool has_range) {
    const unsigned unknown = CERIA_LIST | (device->backend->accumulates ? 0 : CERIA_ACCUMULATES);
    return !(ceria__flags_of_task(task) & unknown) &&
           (ceria__native_body(device, task) || backend_runs(device->backend, task, has_range));
}

bool ceria__device_runs(const ceria__device *device, const ceria_task *task) {
    return device_runs(device, task, true);
}

ceria__device *ceria__device_for(ceria__devices *devices, ceria__device *wanted, const ceria_task *task,
                                 bool has_range) {
    if (wanted->backend && device_runs(wanted, task, has_range))
        return wanted;
    /* The bits of a sum must not depend on where timings have placed it. */
    if ((wanted->backend && task->run) || ceria__flags_of_task(task) & (CERIA_LIST | CERIA_ACCUMULATES))
        return NULL;
    bool has_choice = has_range && (task->body || task->entry);
    for (const ceria_backend **at = devices->given; *at && !has_choice; at++)
        has_choice = backend_runs(*at, task, has_range);
    for (unsigned i = 0; i < atomic_load(&devices->count) && !has_choice; i++)
        has_choice = device_runs(devices->open[i], task, has_range);
    return has_choice ? &devices->any : NULL;
}

static void describe_host(const ceria_scheduler *scheduler, ceria_device_info *info) {
    const unsigned agreed = scheduler->layer ? scheduler->layer->compute_units : 0;
    *info =
        (ceria_device_info){.name = "cpu",
                            .description = "the scheduler's workers",
                            .is_host = true,
                            .shares_memory = true,
                            .compute_units = agreed ? agreed : scheduler->worker_count,
                            .memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE),
                            .max_buffer_bytes = PTRDIFF_MAX};
}

/* Gives a NULL backend for "cpu" and "any". */
static ceria_status look_up(ceria_scheduler *scheduler, const char *name, const ceria_backend **backend,
                            size_t *index, ceria_error *error) {
    const ceria__device *const usual = name ? NULL : scheduler->default_device;
    *backend = usual ? usual->backend : NULL;
    *index = usual ? usual->index : 0;
    if (!name || strcmp(name, "cpu") == 0 || strcmp(name, "any") == 0)
        return CERIA_OK;
    address wanted;
    if (parse(name, &wanted, error) != CERIA_OK)
        return CERIA_NOT_FOUND;
    *index = wanted.index;
    *backend = find_backend(scheduler->devices, wanted.backend, error);
    return *backend ? CERIA_OK : error->status;
}

ceria_status ceria_find_device(ceria_scheduler *scheduler, const char *name, ceria_device_info *info,
                               ceria_error *error) {
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    if (!info)
        return ceria_set_error(error, CERIA_INVALID,
                               "ceria_find_device needs an `info` to fill, but it is NULL");
    const ceria_backend *backend = NULL;
    size_t index = 0;
    ceria_error cause = {0};
    if (look_up(scheduler, name, &backend, &index, &cause))
        return pass_on(&cause, error);
    /* Asking a GPU's driver takes longer than a short job. */
    const ceria__device *const open = backend ? find_open(scheduler->devices, backend->name, index) : NULL;
    if (open)
        *info = open->info;
    else if (!backend)
        describe_host(scheduler, info);
    else if (describe(backend, index, info, &cause))
        return pass_on(&cause, error);
    return CERIA_OK;
}

bool ceria_has_body(ceria_scheduler *scheduler, const char *device, const ceria_task *task) {
    const ceria_backend *backend = NULL;
    size_t index = 0;
    ceria_error ignored;
    if (!ceria__is_usable(scheduler) || !task || !task->name ||
        look_up(scheduler, device, &backend, &index, &ignored) != CERIA_OK)
        return false;
    if (!backend)
        return task->run != NULL;
    const ceria__device *const open = find_open(scheduler->devices, backend->name, index);
    return open ? device_runs(open, task, true) : backend_runs(backend, task, true);
}

void ceria_list_devices(ceria_scheduler *scheduler, ceria_device_visitor *visit, void *data) {
    if (!ceria__is_usable(scheduler) || !visit)
        return;
    ceria_device_info host;
    describe_host(scheduler, &host);
    visit(&host, NULL, data);
    listing list = {.devices = scheduler->devices, .visit = visit, .data = data};
    list_given(&list);
    ceria__visit_plugins(list_plugin, &list);
}
