#include "config.h"

#include <ceria/version.h>

unsigned ceria_version(void) {
    return CERIA_VERSION;
}

const char *ceria_version_string(void) {
    return PACKAGE_VERSION;
}
