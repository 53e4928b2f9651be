/* simulated.h: a simulation as data, for a file or for a model to fit.
 *
 * A column of the generator's files that held real outcomes is given as it was drawn, or left out. Columns
 * keep the files' scale, so the command that fitted a run fits what is simulated from it. */
#pragma once

#include "tools/study/generator.h"

/* The observed arrays that have as many rows as the first, with the design table's other columns if
 * it has as many too; and all other observed arrays. */
typedef struct {
    Dataset table, rest;
} Simulated;

/* It lives in the arena and borrows the simulation. */
Simulated simulated_data(Arena *arena, const Simulation *simulation);

/* Adds to `rest` the arrays of the generator's other files, but for those that the model to be fitted
 * has as nodes: they are true values, which it must not be told. */
void simulated_add_constants(Arena *arena, Simulated *data, const Simulation *simulation,
                             const AstModel *fitted);

/* Adds, or puts in the place of a column, the array as the generator itself saw it. */
void simulated_pass_on(Arena *arena, Simulated *data, const Simulation *simulation, const char *node,
                       const char *name);

/* A scalar is repeated in each row. False, with the reason, if the arrays do not make one table. */
bool simulated_write_csv(const Simulated *data, FILE *out, Diags *diags);
void simulated_write_json(const Simulated *data, FILE *out);
