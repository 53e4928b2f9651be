/* typical.h: the typical subject, whose effects are at their centres and whose covariates are at their means.
 */
#pragma once

#include "report/longitudinal/cohort.h"

/* One number among the data that the curve reads, or one level of a group that has effects of its own. */
typedef struct {
    const AstExpr *cell;
    double level; /* of a group; else NaN */
    const char *term;
    const char *contrast, *condition; /* see Design; each may be NULL */
    double mean;
    double low, high;                      /* between which its effect is measured */
    double units;                          /* of the user's, from low to high */
    bool varies;                           /* between a subject's visits */
    bool is_origin, is_baseline, is_clock; /* none of these has an effect to report */
} Covariate;

typedef struct {
    const Cohort *cohort;
    const TimeSeries *series;
    GArray *covariates;
    bool failed; /* some part cannot be averaged over the subjects */
} Typical;

/* For a series that has a curve. With `among`, which is by subject, the means are theirs. */
Typical *typical_new(const Cohort *cohort, const TimeSeries *series, const bool *among);

/* An expression of the series for the typical subject. With a `term`, that is at its high or low value. */
const AstExpr *typical_expr(const Typical *typical, const AstExpr *expr, const char *term, bool high);

/* The same for any subject, with only what varies between visits at its mean. */
const AstExpr *typical_visit(const Typical *typical, const AstExpr *expr);

/* Where a subject's effect is centred, if that is plain; else NULL. */
const AstExpr *typical_location(const Clauses *outline, const AstExpr *effect);

static inline const Covariate *typical_covariate(const Typical *typical, guint k)
{
    return &g_array_index(typical->covariates, Covariate, k);
}
