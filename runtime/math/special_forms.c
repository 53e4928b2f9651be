#include "runtime/math/special_forms.h"

#include <float.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_sf_zeta.h>
#include <math.h>

#define ABS(a) expr_unary(pool, OP_ABS, a)
#define POLYNOMIAL(coefficients, x) polynomial(pool, coefficients, sizeof(coefficients) / sizeof(double), x)

/* By Horner's rule in x^2, for the even and the odd terms side by side. */
static Expr polynomial(ExprPool *pool, const double *coefficients, size_t count, Expr x)
{
    Expr sums[] = {NUM(0), NUM(0)};
    for (size_t k = count; k-- > 0;)
        sums[k % 2] = ADD(MUL(sums[k % 2], SQUARE(x)), NUM(coefficients[k]));
    return ADD(MUL(sums[1], x), sums[0]);
}

/* exp(a^2 / 2) P(Z > |a|) is r p(1 - 10 r), where r = 1 / (|a| + 5), as in Shepherd and Laframboise (1981).
 * The polynomial p interpolates at 22 Chebyshev points. */
static Expr scaled_tail(ExprPool *pool, Expr a)
{
    static const double p[] = {
        0.7691930497500625,     -0.665382502890057,     0.4953056159700742,      -0.3135331566712685,
        0.16502036616646917,    -0.06911863870764244,   0.02079506686107183,     -0.0029933767497392827,
        -0.0007978698884942293, 0.0005448988931801902,  -5.9373446030001774e-05, -4.976197383820404e-05,
        1.6674640405053948e-05, 3.978326243548211e-06,  -2.757305876450245e-06,  -3.3160315902947177e-07,
        4.196236622315215e-07,  3.6240290289174393e-08, -5.711796434984854e-08,  -5.2025032250268085e-09,
        4.947336669721597e-09,  5.392100173719371e-10};
    Expr r = DIV(NUM(1), ADD(ABS(a), NUM(5)));
    return MUL(r, POLYNOMIAL(p, SUB(NUM(1), MUL(NUM(10), r))));
}

static Expr log_bell(ExprPool *pool, Expr a)
{
    return MUL(NUM(-0.5), SQUARE(a));
}

Expr form_phi(ExprPool *pool, Expr a)
{
    Expr tail = MUL(EXP(log_bell(pool, a)), scaled_tail(pool, a));
    /* As on the plain path, a tail too small for a normal double is 0. */
    return SELECT(LT(a, NUM(0)), SELECT(LT(tail, NUM(DBL_MIN)), NUM(0), tail), SUB(NUM(1), tail));
}

Expr form_log_phi(ExprPool *pool, Expr a)
{
    Expr scaled = scaled_tail(pool, a), tail = MUL(EXP(log_bell(pool, a)), scaled);
    return SELECT(LT(a, NUM(0)), ADD(log_bell(pool, a), LOG(scaled)), LOG1P(NEG(tail)));
}

/* The gamma function's argument is raised by this, to where Stirling's series is exact to rounding. */
static const double SHIFT = 8;

/* With u = a (a + 7), the product a (a + 1) ... (a + 7) is u (u + 12) times (u + 6) (u + 10). */
typedef struct {
    Expr u, outer, inner;
} Shifted;

/* Past this the product would overflow, and no longer counts. */
static Expr capped(ExprPool *pool, Expr a)
{
    return expr_binary(pool, OP_MIN, NUM(1e30), a);
}

static Shifted shifted(ExprPool *pool, Expr a)
{
    Expr u = MUL(a, ADD(a, NUM(7)));
    return (Shifted){u, MUL(u, ADD(u, NUM(12))), MUL(ADD(u, NUM(6)), ADD(u, NUM(10)))};
}

static Expr shift_product(ExprPool *pool, Expr a)
{
    Shifted s = shifted(pool, a);
    return MUL(s.outer, s.inner);
}

/* log gamma(z) = (z - 1/2) log z - z + log(2 pi) / 2 + this (Abramowitz and Stegun 6.1.41). */
static Expr stirling_series(ExprPool *pool, Expr z)
{
    static const double terms[] = {1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                   1.0 / 1188, -691.0 / 360360, 1.0 / 156};
    Expr r = DIV(NUM(1), z);
    return MUL(r, POLYNOMIAL(terms, SQUARE(r)));
}

Expr form_log_rising(ExprPool *pool, Expr a, Expr n)
{
    Expr z = ADD(a, NUM(SHIFT)), w = ADD(z, n), low = capped(pool, a);
    Expr leading = ADD(MUL(SUB(w, NUM(0.5)), LOG1P(MUL(n, DIV(NUM(1), z)))), MUL(n, SUB(LOG(z), NUM(1))));
    return SUB(ADD(leading, SUB(stirling_series(pool, w), stirling_series(pool, z))),
               LOG(DIV(shift_product(pool, ADD(low, n)), shift_product(pool, low))));
}

/* sin(pi x) / pi for x within 1/2 of 0, by Taylor's series. */
static Expr sine_over_pi(ExprPool *pool, Expr x)
{
    double terms[11] = {1};
    for (size_t k = 1; k < sizeof terms / sizeof *terms; k++)
        terms[k] = -terms[k - 1] * M_PI * M_PI / (double)(2 * k * (2 * k + 1));
    return MUL(x, POLYNOMIAL(terms, SQUARE(x)));
}

/* For a <= 0: a less the nearest whole number, which adding 2^52 leaves by rounding. */
static Expr fraction(ExprPool *pool, Expr a)
{
    return SUB(a, ADD(SUB(a, NUM(0x1p52)), NUM(0x1p52)));
}

/* Where log gamma is 0, at 1 and 2, only its Taylor series keeps its digits (Abramowitz and Stegun 6.1.33).
 */
static Expr near_root(ExprPool *pool, Expr a, int root, Expr elsewhere)
{
    double terms[16] = {root - 1 - M_EULER};
    size_t count = root == 1 ? 16 : 12;
    for (size_t k = 1; k < count; k++)
        terms[k] = (k % 2 ? 1 : -1) * (gsl_sf_zetam1_int((int)k + 1) + (root == 1)) / (double)(k + 1);
    Expr gap = SUB(a, NUM(root));
    return SELECT(LT(ABS(gap), NUM(0.125)), MUL(gap, polynomial(pool, terms, count, gap)), elsewhere);
}

/* Below 0, gamma(a) gamma(1 - a) = pi / sin(pi a). */
Expr form_log_gamma(ExprPool *pool, Expr a)
{
    Expr negative = LT(a, NUM(0)), x = SELECT(negative, SUB(NUM(1), a), a), z = ADD(x, NUM(SHIFT));
    Expr whole = ADD(MUL(SUB(z, NUM(0.5)), SUB(LOG(z), NUM(1))),
                     ADD(stirling_series(pool, z), NUM(0.41893853320467274178)));
    Expr product = shift_product(pool, capped(pool, x)), sine = ABS(sine_over_pi(pool, fraction(pool, a)));
    /* The quotient is scaled, since a tiny sine would make it overflow. */
    Expr reduced = SUB(whole, LOG(SELECT(negative, DIV(MUL(product, NUM(0x1p-80)), sine), product)));
    return SELECT(negative, SELECT(LT(NUM(0), sine), SUB(NUM(80 * M_LN2), reduced), NUM(INFINITY)),
                  near_root(pool, a, 1, near_root(pool, a, 2, reduced)));
}

/* Abramowitz and Stegun 6.3.18. */
Expr form_digamma(ExprPool *pool, Expr a)
{
    static const double terms[] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                                   1.0 / 132, -691.0 / 32760, 1.0 / 12};
    Expr z = ADD(a, NUM(SHIFT)), r = DIV(NUM(1), z);
    Expr whole = SUB(LOG(z), MUL(r, ADD(NUM(0.5), MUL(r, POLYNOMIAL(terms, SQUARE(r))))));
    Shifted s = shifted(pool, capped(pool, a));
    Expr half_slope = ADD(MUL(ADD(s.u, NUM(6)), s.inner), MUL(ADD(s.u, NUM(8)), s.outer));
    Expr reciprocals =
        DIV(MUL(ADD(MUL(NUM(4), capped(pool, a)), NUM(14)), half_slope), MUL(s.outer, s.inner));
    return SELECT(LT(NUM(0), a), SUB(whole, reciprocals), NUM(NAN));
}
