/* The tables of ops. Each is defined in the file of its name. */
#ifndef TESTS_CASES_FAMILIES_H
#define TESTS_CASES_FAMILIES_H

#include "case.h"

/* clang-format off */
#define CASE_FAMILIES(X) \
    X(reshape_ops) \
    X(speech_ops) \
    X(dtcwt_ops) \
    /* end of the list */
/* clang-format on */

#define DECLARE_OPS(family) extern const case_op family[];
CASE_FAMILIES(DECLARE_OPS)

#endif
