/* forget.h: what must not be read when a model's outcomes are drawn rather than observed.
 *
 * An outcome's values also lie in the columns that it was computed from, and in all that the data block made
 * of either. Each such array is computed again from the draws, or else withheld. Only summaries over all
 * rows, and the totals that a count is conditioned on, keep the values that the data gave them. */
#pragma once

#include "diag/diag.h"
#include "front/bind/layers.h"

typedef struct {
    const Layers *layers;
    const Catalog *catalog; /* after the data block has run */
    /* The names that a simulation must give, ending in NULL. With NULL, all outcomes are forgotten. */
    const char *const *wanted;
    bool is_fitted; /* the data are a run's, so no array of them is a true value */
    Diags *diags;
} ForgetInputs;

/* Sets of names, but for `held`. */
typedef struct Forgetting {
    GHashTable *drawn;      /* the outcomes */
    GHashTable *redone;     /* data that `formulas` compute from the draws */
    GHashTable *withheld;   /* data that hold real outcomes, and that the draws do not give */
    GHashTable *summarised; /* all of those, and the numbers that summarise them */
    GHashTable *held;       /* the references that still read the data */
    AstBlock formulas;
} Forgetting;

/* NULL, with the reason, if the model or the simulation needs what must be withheld. */
const Forgetting *forget_outcomes(const ForgetInputs *inputs);

/* After `y <- log(y)`, the name under which the file's own y is redone. */
const char *forget_hidden_name(Arena *arena, const char *name);
