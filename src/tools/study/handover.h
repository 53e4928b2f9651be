/* handover.h: what a study's generator hands to one of the models that are fitted. */
#pragma once

#include "tools/study/simulated.h"

typedef struct {
    ModelInputs inputs; /* less each --set that the generator has applied already */
    const struct Layers *layers;
    GPtrArray *passed;   /* the names that the generator's --set options give it */
    GPtrArray *replaced; /* the outcomes that it is given in place of its own formulas for them */
} Handover;

/* Adds to `names` all that the model defines or reads. */
bool handover_find_nodes(Arena *arena, const ModelInputs *fitted, GPtrArray *names, Diags *diags);

/* It borrows its arguments. NULL, with the reason, on a fault. */
const Handover *handover_new(Arena *arena, const Model *generator, const ModelInputs *fitted, Diags *diags);

Simulated handover_data(Arena *arena, const Handover *handover, const Simulation *simulation);

/* Refuses where it is unclear whether an array of the generator's files is data or a true value. */
bool handover_check(const Handover *handover, const Simulated *data, const Simulation *simulation,
                    Diags *diags);

/* Refuses an outcome that two data sets share, and that is therefore not simulated. */
bool handover_check_varies(const Model *first, const Model *second, Diags *diags);
