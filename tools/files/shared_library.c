#include "files/shared_library.h"

#include <dlfcn.h>
#include <string.h>

ceria_status load_library(const char *file, const char *names, void *table, ceria_error *error) {
    void *const library = dlopen(file, RTLD_LAZY);
    if (!library)
        return ceria_set_error(error, CERIA_NOT_FOUND, "%s", dlerror());
    for (char *entry = table; *names; names += strlen(names) + 1, entry += sizeof(void *)) {
        void *const function = dlsym(library, names);
        if (!function)
            return ceria_set_error(error, CERIA_NOT_FOUND, "%s has no %s", file, names);
        memcpy(entry, &function, sizeof function);
    }
    return CERIA_OK;
}

ceria_status report_missing_library(const char *format, const char *library, const ceria_error *cause,
                                    ceria_error *error) {
    ceria_set_error(error, CERIA_NOT_FOUND, "%s needs %s: %s", format, library,
                    cause ? cause->message : "this program was built without it");
    return CERIA_NOT_FOUND;
}
