/* The values of the windows of <ceria/window.h>. */
#ifndef CERIA_TASKS_WINDOW_SHAPES_H
#define CERIA_TASKS_WINDOW_SHAPES_H

#include <ceria/window.h>

double ceria__window_value(ceria_window window, size_t length, bool is_periodic, size_t index);

#endif
