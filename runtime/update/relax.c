#include "runtime/update/relax.h"

#include "runtime/base/scratch.h"
#include "runtime/math/linalg.h"

#include <math.h>
#include <string.h>

double relax_normal(Rng *rng, double x)
{
    return sqrt(1 - RELAXATION * RELAXATION) * rng_normal(rng) - RELAXATION * x;
}

/* Its cube root is all but normal (Marsaglia and Tsang 2000), and Metropolis corrects for the rest. */
double relax_gamma(Rng *rng, double x, double shape)
{
    if (shape < 4)
        return rng_gamma(rng, shape);
    double d = shape - 1.0 / 3, spread = 3 * sqrt(d), z = (cbrt(x / d) - 1) * spread;
    double proposal = relax_normal(rng, z), root = 1 + proposal / spread, y = d * root * root * root;
    double log_ratio = (proposal * proposal - z * z) / 2 + d * log(y / x) + x - y;
    return y > 0 && -rng_exponential(rng) < log_ratio ? y : x;
}

/* With R = L L', the Cholesky factor of L' x L has independent entries (Bartlett 1933). */
void relax_wishart(Rng *rng, double *x, double *r, size_t n, double df)
{
    SCRATCH(a, n * n);
    if (!linalg_cholesky(x, n) || !linalg_cholesky(r, n)) {
        *x = NAN;
        return;
    }
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k < n; k++) {
            a[k + j * n] = 0;
            for (size_t i = j > k ? j : k; i < n; i++)
                a[k + j * n] += x[i + k * n] * r[i + j * n];
        }
    linalg_cross_product(x, a, n);
    linalg_cholesky(x, n);
    memset(a, 0, n * n * sizeof *a);
    for (size_t j = 0; j < n; j++) {
        a[j + j * n] = sqrt(2 * relax_gamma(rng, x[j + j * n] * x[j + j * n] / 2, (df - (double)j) / 2));
        for (size_t i = j + 1; i < n; i++)
            a[i + j * n] = relax_normal(rng, x[i + j * n]);
        linalg_solve_upper(r, n, a + j * n);
    }
    linalg_transpose(a, n);
    linalg_cross_product(x, a, n);
}
