#include "builtin.h"

const ceria_backend *const ceria__builtin_backends[] = {NULL};
