/* dag.h: a model's graph as textbooks draw it: a node for each name, and a plate for each loop. */
#pragma once

#include "front/model/model.h"
#include "plan/choose/choose.h"

typedef enum { DAG_UNKNOWN, DAG_OBSERVED, DAG_FORMULA, DAG_DATA, DAG_PLATE } DagKind;

enum { DAG_MOST_UPDATERS = 2, DAG_MOST_DRAWN = 300 };

typedef struct DagItem DagItem;
struct DagItem {
    DagKind kind;
    const char *label; /* "mu[i, j]", or of a plate "i in 1:N" */
    const char *updaters[DAG_MOST_UPDATERS];
    DagItem *plate;     /* around it */
    GPtrArray *members; /* of a plate */
    unsigned number;
    int top, bottom; /* the rows that it spans; every arrow points down unless names form a cycle */
    double x, y, width, height; /* its box, once it is laid out */
};

typedef struct {
    DagItem *from, *to;
} DagArrow;

typedef struct {
    Arena *arena;
    DagItem page; /* the plate that holds all */
    GPtrArray *nodes;
    GArray *arrows;
} Dag;

/* Without `all`, it leaves out the priors' constants and the formulas that are only reported. With no plan it
 * names no updater, and with no data it shades only what the model must be given. */
Dag *dag_new(Arena *arena, const Model *model, const MoveList *plan, bool all);

/* For Graphviz. */
void dag_write_dot(const Dag *dag, GString *out);
