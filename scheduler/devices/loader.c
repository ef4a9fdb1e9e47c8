/* Plug-ins come from the absolute folders of CERIA_BACKEND_PATH, and then from the library's own folder. */
#include "loader.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The makefile gives both. */
#ifndef PLUGIN_DIR
#define PLUGIN_DIR "/usr/local/lib/ceria"
#endif
#ifndef BUILD_DIR
#define BUILD_DIR ""
#endif

static bool is_backend_name(const char *name) {
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
    return length && length <= CERIA__MAX_BACKEND_NAME && !name[length] && strcmp(name, "cpu") != 0 &&
           strcmp(name, "any") != 0;
}

enum { OLDEST_VERSION = 1 };

ceria_backend ceria__whole_table(const ceria_backend *backend) {
    ceria_backend whole = {0};
    memcpy(&whole, backend,
           backend->version == OLDEST_VERSION ? offsetof(ceria_backend, mark) : sizeof whole);
    whole.version = CERIA_BACKEND_VERSION;
    return whole;
}

ceria_status ceria__check_backend(const ceria_backend *backend, const char *origin, ceria_error *error) {
    if (!backend)
        return ceria_set_error(error, CERIA_INVALID,
                               "%s has no table for version %d of the backend interface", origin,
                               CERIA_BACKEND_VERSION);
    if (backend->version < OLDEST_VERSION || backend->version > CERIA_BACKEND_VERSION)
        return ceria_set_error(error, CERIA_INVALID,
                               "%s has version %u of the backend interface, but this library needs %d to %d",
                               origin, backend->version, OLDEST_VERSION, CERIA_BACKEND_VERSION);
    if (!backend->name || !is_backend_name(backend->name))
        return ceria_set_error(error, CERIA_INVALID,
                               "%s needs a name of 1 to %d letters, digits, - and _, other than cpu and any",
                               origin, CERIA__MAX_BACKEND_NAME);
#define REQUIRED(entry)                                                                                      \
    { #entry, backend->entry != NULL }
    const struct {
        const char *name;
        bool is_there;
    } entries[] = {REQUIRED(describe), REQUIRED(open),    REQUIRED(close),
                   REQUIRED(allocate), REQUIRED(release), REQUIRED(upload),
                   REQUIRED(launch),   REQUIRED(finish),  REQUIRED(download)};
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        if (!entries[i].is_there)
            return ceria_set_error(error, CERIA_INVALID, "%s lacks the required entry \"%s\"", origin,
                                   entries[i].name);
    const ceria_backend whole = ceria__whole_table(backend);
    if (!whole.mark != !whole.poll || (whole.start_timestamps && !whole.mark))
        return ceria_set_error(error, CERIA_INVALID, "%s needs both \"mark\" and \"poll\"", origin);
    return CERIA_OK;
}

/* Programs may read all of a plug-in's table, so an older one is copied, once. NULL without memory. */
static const ceria_backend *in_present_version(const ceria_backend *backend) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct copy {
        ceria_backend table;
        const ceria_backend *original;
        struct copy *next;
    } * copies;
    if (backend->version == CERIA_BACKEND_VERSION)
        return backend;
    pthread_mutex_lock(&mutex);
    struct copy *copy = copies;
    while (copy && copy->original != backend)
        copy = copy->next;
    if (!copy && (copy = malloc(sizeof *copy))) {
        *copy = (struct copy){ceria__whole_table(backend), backend, copies};
        copies = copy;
    }
    pthread_mutex_unlock(&mutex);
    return copy ? &copy->table : NULL;
}

/* True if the file that holds this code, a library or a program, has not left the folder it was built in. */
static bool is_uninstalled(void) {
    static const char anchor;
    Dl_info info;
    struct link_map *map = NULL;
    char built[PATH_MAX], file[PATH_MAX];
    const bool is_library = dladdr1(&anchor, &info, (void **)&map, RTLD_DL_LINKMAP) && map->l_name[0];
    if (!realpath(BUILD_DIR, built) || !realpath(is_library ? map->l_name : "/proc/self/exe", file))
        return false;
    const size_t length = strlen(built);
    return strncmp(file, built, length) == 0 && file[length] == '/';
}

typedef struct search {
    const char *rest; /* of CERIA_BACKEND_PATH */
    bool has_ended;
    char folder[PATH_MAX];
} search;

static search start_search(void) {
    const char *const path = secure_getenv("CERIA_BACKEND_PATH");
    return (search){.rest = path ? path : ""};
}

/* A relative folder is returned too, but must not be searched. */
static bool next_folder(search *at) {
    if (at->has_ended)
        return false;
    at->rest += strspn(at->rest, ":");
    const size_t length = strcspn(at->rest, ":");
    at->has_ended = length == 0;
    if (at->has_ended)
        snprintf(at->folder, sizeof at->folder, "%s", is_uninstalled() ? BUILD_DIR "/backends" : PLUGIN_DIR);
    else
        snprintf(at->folder, sizeof at->folder, "%.*s", (int)(length < PATH_MAX ? length : 0), at->rest);
    at->rest += length;
    return true;
}

/* Leaves the search at the folder that has it, or else at the last. */
static bool find_file(const char *name, search *at, char path[PATH_MAX]) {
    while (next_folder(at))
        if (at->folder[0] == '/' && snprintf(path, PATH_MAX, "%s/%s.so", at->folder, name) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

/* Checks the file first: the system's loader maps a truncated file without complaint, and then dies of
 * SIGBUS. */
static const char *find_flaw(const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return strerror(errno);
    struct stat facts;
    ElfW(Ehdr) header;
    const char *flaw = NULL;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        flaw = "it is not a shared library";
    ElfW(Phdr) segment;
    for (size_t i = 0; !flaw && header.e_phentsize == sizeof segment && i < header.e_phnum; i++)
        if (pread(file, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_offset + segment.p_filesz > (size_t)facts.st_size)
            flaw = "it is cut short";
    close(file);
    return flaw;
}

/* A good plug-in is never unloaded, since drivers leave threads behind. */
static const ceria_backend *load_file(const char *path, ceria_error *error) {
    const char *const flaw = find_flaw(path);
    /* With lazy binding, a missing symbol would end the process at its first use. */
    void *const library = flaw ? NULL : dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        ceria_set_error(error, CERIA_INVALID, "the plug-in %s does not load: %s", path,
                        flaw ? flaw : dlerror());
        return NULL;
    }
    const ceria_backend *(*const entry)(unsigned) =
        __extension__(const ceria_backend *(*)(unsigned)) dlsym(library, "ceria_plugin");
    const ceria_backend *backend = NULL;
    for (unsigned version = CERIA_BACKEND_VERSION; entry && !backend && version >= OLDEST_VERSION; version--)
        backend = entry(version);
    if (!entry)
        ceria_set_error(error, CERIA_INVALID, "%s is not a plug-in: it exports no ceria_plugin", path);
    else if (ceria__check_backend(backend, path, error) == CERIA_OK && backend) {
        if (!(backend = in_present_version(backend)))
            ceria_set_error(error, CERIA_NO_MEMORY, "no memory to load the plug-in %s", path);
        return backend;
    }
    dlclose(library);
    return NULL;
}

const ceria_backend *ceria_load_backend(const char *name, ceria_error *error) {
    if (name && strchr(name, '/'))
        return load_file(name, error);
    if (!name || !is_backend_name(name)) {
        ceria_set_error(error, CERIA_NOT_FOUND, "\"%s\" is not the name of a backend", name ? name : "");
        return NULL;
    }
    search at = start_search();
    char path[PATH_MAX];
    if (!find_file(name, &at, path)) {
        ceria_set_error(error, CERIA_NOT_FOUND,
                        "there is no device \"%s\": %s.so is neither in %s nor in an absolute folder of "
                        "CERIA_BACKEND_PATH",
                        name, name, at.folder);
        return NULL;
    }
    const ceria_backend *const backend = load_file(path, error);
    if (!backend || strcmp(backend->name, name) == 0)
        return backend;
    ceria_set_error(error, CERIA_INVALID, "the plug-in %s must be called %s.so, after its backend", path,
                    backend->name);
    return NULL;
}

static void visit_file(char *file, const search *here, ceria__plugin_visitor *visit, void *context) {
    char *const extension = strrchr(file, '.');
    if (!extension || strcmp(extension, ".so") != 0)
        return;
    *extension = '\0';
    search first = start_search();
    char path[PATH_MAX];
    if (find_file(file, &first, path) && first.rest == here->rest && first.has_ended == here->has_ended)
        visit(file, NULL, context);
}

void ceria__visit_plugins(ceria__plugin_visitor *visit, void *context) {
    for (search at = start_search(); next_folder(&at);) {
        if (at.folder[0] != '/') {
            visit(at.folder, &(ceria_error){CERIA_INVALID, "a folder in CERIA_BACKEND_PATH must be absolute"},
                  context);
            continue;
        }
        struct dirent **files = NULL;
        const int count = scandir(at.folder, &files, NULL, alphasort);
        for (int i = 0; i < count; i++) {
            visit_file(files[i]->d_name, &at, visit, context);
            free(files[i]);
        }
        free(files);
    }
}
