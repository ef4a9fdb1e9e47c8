/* What a filter or a convolution finds beyond the edges of its input. */
#ifndef CERIA_EDGES_H
#define CERIA_EDGES_H

/* The examples show how the samples `a b c d` continue on each side. */
typedef enum ceria_edges {
    CERIA_EDGES_DEFAULT, /* mirror for the picture filter, zero for a convolution */
    CERIA_EDGES_MIRROR,  /* c b a | a b c d | d c b, which is SciPy's mode "reflect" */
    CERIA_EDGES_WRAP,    /* b c d | a b c d | a b c */
    CERIA_EDGES_ZERO     /* 0 0 0 | a b c d | 0 0 0, for a convolution only */
} ceria_edges;

#endif
