/* Adds a cosine or sine transform along one axis to a list of passes. */
#ifndef CERIA_COSINE_ROUTES_H
#define CERIA_COSINE_ROUTES_H

#include "fft/passes.h"
#include "form.h"

/* On the CPU, few or long lines take three passes, which meet in the list's work array. */
ceria_status ceria__add_cosine_passes(pass_list *list, const axis_pass *pass, array_role from, array_role to,
                                      ceria_error *error);

/* Whether rows of this size take those three passes however many they are. */
bool ceria__is_long_row(size_t bytes);

/* Whether the pass may be given a `square`, if its strides are 1. */
bool ceria__has_cosine_squares(const pass_list *list, const axis_pass *pass);

#endif
