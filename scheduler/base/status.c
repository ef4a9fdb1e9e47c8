#include <ceria/status.h>

#include <stdarg.h>
#include <stdio.h>

#define STATUS_TEXT(name, text) [name] = (text),

const char *ceria_status_text(ceria_status status) {
    static const char *const texts[] = {CERIA_STATUS_TABLE(STATUS_TEXT)};
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

ceria_status ceria_set_error(ceria_error *error, ceria_status status, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        error->status = status;
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
    }
    return status;
}
