#include "runtime/math/dist/positive/positive.h"

static GenGamma chisqr_general(const double *p)
{
    return (GenGamma){.shape = p[0] / 2, .log_rate = -M_LN2, .power = 1};
}
STACY_FUNCTIONS(chisqr)

static void chisqr_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    gamma_add(d, HALF(d->p[0]), NUM(0.5));
}

const Dist dist_chisqr = {
    .id = DIST_CHISQR,
    .name = "dchisqr",
    .alias = "dchisq",
    .about = "Chi-squared",
    PARAMS({.name = "df"}),
    .check = check_one_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(chisqr),
    .form = chisqr_form,
};
