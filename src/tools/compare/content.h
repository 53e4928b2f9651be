/* content.h: what an observation holds, and whether it is scored by a density or by a probability. */
#pragma once

#include "graph/graph.h"

/* An interval is known by its ends. If it only codes a category, as in a probit model with a latent variable,
 * it may also be known by that code. */
typedef enum { CODING_ENDS, CODING_CATEGORY, CODING_COUNT } Coding;

/* The checksums are sums, so they do not depend on the nodes' order or names. */
typedef struct {
    uint64_t values[CODING_COUNT];
    uint64_t densities; /* of the values that are scored by a density; 0 if there is none */
    uint32_t size;      /* how many values there are */
} Content;

/* By node: the category that an observed dinterval gives a latent variable that is never seen; else NaN. */
const double *content_categories(Arena *arena, const Graph *graph);

Content content_of(const Graph *graph, const double *categories, uint32_t node);
Content content_joined(Content a, Content b);

/* To single precision, so that one number computed in two ways is still one. */
uint64_t content_number(double number, uint64_t role);
uint64_t content_mix(uint64_t a, uint64_t b);
