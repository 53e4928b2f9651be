#include "runtime/math/dist/continuous/continuous.h"

static double t_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double df = p[2], scale = sqrt(p[1]) / sqrt(df);
    return log(scale) - special_log_beta(df / 2, 0.5) - (df + 1) / 2 * log1p_square((*x - p[0]) * scale);
}

static void t_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    double z = rng_normal(rng) / sqrt(p[1]);
    *x = keep_finite(p[0] + z * sqrt(p[2] / 2) / sqrt(rng_gamma(rng, p[2] / 2)));
}

static double t_log_tail(double x, const double *p, bool upper)
{
    double half_df = p[2] / 2, z = (x - p[0]) * sqrt(p[1]) / sqrt(p[2]), square = z * z;
    double both_tails =
        fabs(z) > 1e100 ? -p[2] * log(fabs(z)) - log(half_df) - special_log_beta(half_df, 0.5)
                        : special_beta_log_tail(1 / (1 + square), square / (1 + square), half_df, 0.5, false);
    return tail_from(both_tails - M_LN2, (z > 0) != upper);
}

static double t_quantile(double log_probability, const double *p, bool upper)
{
    return log_probability == -M_LN2 ? p[0] : search_quantile(&dist_t, log_probability, p, upper);
}

static void t_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr tau = positive(d, d->p[1]), df = positive(d, d->p[2]), power = HALF(ADD(df, NUM(1)));
    add(d, SUB(form_log_rising(pool, HALF(df), NUM(0.5)), HALF(LOG(MUL(df, NUM(M_PI))))));
    add(d, HALF(LOG_OF(tau)));
    subtract(d, MUL(power, LOG1P(MUL(DIV(tau, df), SQUARE(SUB(*d->x, d->p[0]))))));
}

const Dist dist_t = {
    .id = DIST_T,
    .name = "dt",
    .about = "Student's t about mu, with scale 1 / sqrt(tau)",
    PARAMS({"mu", .role = PARAM_CENTRE}, {"tau", .role = PARAM_PRECISION}, {.name = "df"}),
    .symmetric = true,
    .check = check_location_spread_df,
    .support = support_real,
    SCALAR_FUNCTIONS(t),
    .mean = mean_is_first,
    .form = t_form,
};
