/* model.h: a compiled model from text, for tests. A test's process frees everything when it ends. */
#pragma once

#include "front/model/model.h"

enum { TEST_OPTIONS = 6 };

/* Reachable until the process ends, so that leak checkers stay quiet. */
Arena *test_arena(void);

/* Only `model` is needed. The data may be in any form that a file can have. */
typedef struct {
    const char *model, *data, *more_data, *where;
    const char *sets[TEST_OPTIONS], *priors[TEST_OPTIONS], *expressions[TEST_OPTIONS];
    uint64_t seed;
    Dialect dialect;
    bool prior_only, data_optional, without_patterns;
} TestModel;

/* NULL on a fault. *messages gets the errors and warnings. The sources are model.bcp, data and more. */
Model *test_compile(TestModel text, const char **messages);

/* These fail the test on a fault. `data` may be NULL; test_graph then allows a model with no outcome. */
Model *test_model(TestModel text);
const Graph *test_graph(const char *model, const char *data);

/* By a name such as "b[1,2]", which must exist. */
Slot test_slot(const Graph *graph, const char *name);
uint32_t test_node(const Graph *graph, const char *name);

/* A chain's values, with the unknowns that `inits` gives and every formula computed from them. */
double *test_values(const Model *model, const char *inits);

/* The sum over the live random nodes. */
double test_log_density(const Graph *graph, const double *values);
