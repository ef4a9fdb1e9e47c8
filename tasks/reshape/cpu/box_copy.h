/* Copies a simplified box on the CPU. */
#ifndef CERIA_RESHAPE_BOX_COPY_H
#define CERIA_RESHAPE_BOX_COPY_H

#include "reshape/box.h"

/* The range of a job: how many parts are worth making. */
size_t ceria__box_parts(const box *copy, size_t workers);

/* Copies the call's share of the box, with the vector code of the instruction set of that index. */
ceria_status ceria__copy_box_share(const ceria_call *call, const box *copy, size_t isa, char *to,
                                   const char *from);

/* A tiny box is copied element by element, which needs no planning and no scratch memory. */
bool ceria__is_tiny_box(const box *copy);
void ceria__copy_tiny_box(const box *copy, char *to, const char *from);

#endif
