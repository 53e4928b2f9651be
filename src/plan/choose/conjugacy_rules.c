#include "plan/choose/conjugacy_rules.h"

#include "runtime/update/gaussian.h"

#define RULE(name, first, second)                                                                            \
    static void name(const RuleInput *in, Expr *sums)                                                        \
    {                                                                                                        \
        G_GNUC_UNUSED ExprPool *pool = in->pool;                                                             \
        G_GNUC_UNUSED const Expr x = *in->x, *p = in->p;                                                     \
        sums[0] = (first);                                                                                   \
        sums[1] = (second);                                                                                  \
    }

/* Priors: shape and rate, or a and b. */
RULE(both_parameters, p[0], p[1])
RULE(exponential_prior, NUM(1), p[0])
RULE(chi_squared_prior, HALF(p[0]), NUM(0.5))
RULE(uniform_prior, NUM(1), NUM(1))

/* Children of a gamma node u: each likelihood is u^shape exp(-rate u). */
RULE(normal_precision, NUM(0.5), MUL(HALF(p[1]), SQUARE(SUB(p[0], x))))
RULE(lognormal_precision, NUM(0.5), MUL(HALF(p[1]), SQUARE(SUB(p[0], LOG(x)))))
RULE(poisson_mean, x, p[0])
RULE(exponential_rate, NUM(1), MUL(p[0], x))
RULE(gamma_rate, p[0], MUL(p[1], x))
RULE(inverse_gamma_scale, p[0], DIV(p[1], x))
RULE(weibull_rate, NUM(1), MUL(p[1], EXP(MUL(p[0], LOG(x)))))
RULE(laplace_rate, NUM(1), MUL(p[1], expr_unary(pool, OP_ABS, SUB(x, p[0]))))
RULE(pareto_shape, NUM(1), MUL(p[0], LOG(DIV(x, p[1]))))

/* Children of a beta node: successes and failures. */
RULE(bernoulli_trial, x, SUB(NUM(1), x))
RULE(binomial_trials, x, SUB(p[1], x))
RULE(negative_binomial_trials, p[1], x)

void conjugacy_normal_sums(ExprPool *pool, GaussianRow row, const Expr *slopes, size_t width, Expr *sums)
{
    for (size_t j = 0; j < width; j++) {
        sums[GAUSSIAN_GRADIENT + j] =
            SUB(sums[GAUSSIAN_GRADIENT + j], MUL(MUL(row.weight, row.residual), slopes[j]));
        for (size_t k = 0; k <= j && !expr_is(pool, slopes[j], 0); k++) {
            Expr *sum = &sums[gaussian_precision_sum(width, j, k)];
            *sum = ADD(*sum, MUL(MUL(row.weight, slopes[j]), slopes[k]));
        }
    }
}

static void scaled_precision_matrix(const RuleInput *in, Expr *sums)
{
    ExprPool *pool = in->pool;
    const Expr *matrix = in->p + in->n;
    Expr squares = NUM(0);
    for (size_t j = 0; j < in->n; j++)
        for (size_t k = 0; k < in->n; k++)
            squares = ADD(squares,
                          MUL(matrix[j + in->n * k], MUL(SUB(in->x[j], in->p[j]), SUB(in->x[k], in->p[k]))));
    sums[0] = HALF(in->length);
    sums[1] = HALF(squares);
}

static void dirichlet_prior(const RuleInput *in, Expr *sums)
{
    for (size_t k = 0; k < in->n; k++)
        sums[k] = in->p[k];
}

static void category(const RuleInput *in, Expr *sums)
{
    ExprPool *pool = in->pool;
    for (size_t k = 0; k < in->n; k++)
        sums[k] = EQ(*in->x, ADD(in->position, NUM((double)k)));
}

static void category_counts(const RuleInput *in, Expr *sums)
{
    for (size_t k = 0; k < in->n; k++)
        sums[k] = in->x[k];
}

static void wishart_prior(const RuleInput *in, Expr *sums)
{
    sums[0] = in->p[(size_t)in->n * in->n];
    for (size_t j = 0; j < in->n; j++)
        for (size_t k = 0; k <= j; k++)
            sums[1 + linalg_packed(j) + k] = in->p[j + in->n * k];
}

static void add_scatter(const RuleInput *in, Expr weight, Expr *sums)
{
    ExprPool *pool = in->pool;
    sums[0] = NUM(1);
    for (size_t j = 0; j < in->n; j++)
        for (size_t k = 0; k <= j; k++)
            sums[1 + linalg_packed(j) + k] =
                MUL(MUL(weight, SUB(in->x[j], in->p[j])), SUB(in->x[k], in->p[k]));
}

static void precision_matrix(const RuleInput *in, Expr *sums)
{
    add_scatter(in, in->p[in->n], sums);
}

static void covariance_matrix(const RuleInput *in, Expr *sums)
{
    ExprPool *pool = in->pool;
    add_scatter(in, DIV(NUM(1), in->p[in->n]), sums);
}

const PriorRule conjugacy_priors[] = {
    {DIST_NORM, FAMILY_NORMAL, NULL},
    {DIST_MNORM, FAMILY_NORMAL, NULL},
    {DIST_MNORM_VCOV, FAMILY_NORMAL, NULL},
    {DIST_FLAT, FAMILY_NORMAL, NULL},
    {DIST_UNIF, FAMILY_NORMAL, NULL},
    {DIST_GAMMA, FAMILY_GAMMA, both_parameters},
    {DIST_EXP, FAMILY_GAMMA, exponential_prior},
    {DIST_CHISQR, FAMILY_GAMMA, chi_squared_prior},
    {DIST_INVGAMMA, FAMILY_INVERSE_GAMMA, both_parameters},
    {DIST_BETA, FAMILY_BETA, both_parameters},
    {DIST_UNIF, FAMILY_BETA, uniform_prior},
    {DIST_DIRCH, FAMILY_DIRICHLET, dirichlet_prior},
    {DIST_WISH, FAMILY_WISHART, wishart_prior},
    {DIST_INVWISH, FAMILY_INVERSE_WISHART, wishart_prior},
};

const ChildRule conjugacy_children[] = {
    {FAMILY_NORMAL, DIST_NORM, 0, LINK_AFFINE, NULL},
    {FAMILY_NORMAL, DIST_LNORM, 0, LINK_AFFINE, NULL},
    {FAMILY_NORMAL, DIST_MNORM, 0, LINK_AFFINE, NULL},
    {FAMILY_NORMAL, DIST_MNORM_VCOV, 0, LINK_AFFINE, NULL},
    {FAMILY_GAMMA, DIST_NORM, 1, LINK_SCALE, normal_precision},
    {FAMILY_GAMMA, DIST_LNORM, 1, LINK_SCALE, lognormal_precision},
    {FAMILY_GAMMA, DIST_MNORM, 1, LINK_SCALE, scaled_precision_matrix},
    {FAMILY_GAMMA, DIST_POIS, 0, LINK_SCALE, poisson_mean},
    {FAMILY_GAMMA, DIST_EXP, 0, LINK_SCALE, exponential_rate},
    {FAMILY_GAMMA, DIST_GAMMA, 1, LINK_SCALE, gamma_rate},
    {FAMILY_GAMMA, DIST_INVGAMMA, 1, LINK_SCALE, inverse_gamma_scale},
    {FAMILY_GAMMA, DIST_WEIB, 1, LINK_SCALE, weibull_rate},
    {FAMILY_GAMMA, DIST_DEXP, 1, LINK_SCALE, laplace_rate},
    {FAMILY_GAMMA, DIST_PAR, 0, LINK_SCALE, pareto_shape},
    {FAMILY_BETA, DIST_BERN, 0, LINK_IDENTITY, bernoulli_trial},
    {FAMILY_BETA, DIST_BIN, 0, LINK_IDENTITY, binomial_trials},
    {FAMILY_BETA, DIST_NEGBIN, 0, LINK_IDENTITY, negative_binomial_trials},
    {FAMILY_BETA, DIST_BERN, 0, LINK_COMPLEMENT, bernoulli_trial},
    {FAMILY_BETA, DIST_BIN, 0, LINK_COMPLEMENT, binomial_trials},
    {FAMILY_DIRICHLET, DIST_CAT, 0, LINK_IDENTITY, category},
    {FAMILY_DIRICHLET, DIST_MULTI, 0, LINK_IDENTITY, category_counts},
    {FAMILY_WISHART, DIST_MNORM, 1, LINK_SCALE, precision_matrix},
    {FAMILY_INVERSE_WISHART, DIST_MNORM_VCOV, 1, LINK_SCALE, covariance_matrix},
};

const size_t conjugacy_prior_count = G_N_ELEMENTS(conjugacy_priors);
const size_t conjugacy_child_count = G_N_ELEMENTS(conjugacy_children);

const char *conjugacy_family_name(Family family)
{
    static const char *const names[FAMILY_COUNT] = {"normal",    "gamma",   "inverse gamma",  "beta",
                                                    "Dirichlet", "Wishart", "inverse Wishart"};
    return names[family];
}
