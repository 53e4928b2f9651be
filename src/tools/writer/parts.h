/* parts.h: the parts of a model's text. A part has data, a place in the likelihood, and priors. */
#pragma once

#include "tools/writer/script.h"

/* outcomes.c: how each outcome scatters about its mean, own.mean[r, k]. */
void outcomes_write_functions(Script *s);
void outcomes_write_data(Script *s);
void outcomes_write_row(Script *s);
void outcomes_write_priors(Script *s);
const char *outcomes_all_missing(const Script *s); /* a test of each row */

/* effects.c: the subjects' own effects, and the covariates. */
void effects_write_data(Script *s);
void effects_write_subject(Script *s);
void effects_write_priors(Script *s);
/* What the terms add for row `row` of their matrix, as " + inprod(...)"; "" if there are none. */
const char *effects_of_terms(const Script *s, const AstExpr *terms, const char *row,
                             const char *coefficients);
const char *effects_matrix(const Script *s, const AstExpr *terms);

/* event.c: a time to an event, joined to the change points. */
void event_write_data(Script *s);
void event_write_subject(Script *s);
void event_write_priors(Script *s);

/* A half-t prior for an sd. */
void parts_write_sd(Script *s, const char *node, const char *scale);
