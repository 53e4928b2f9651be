#include "runtime/update/site.h"

#include "runtime/math/linalg.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { MOST_SEEN = 2 * SITE_MOST_EFFECTS + SITE_MOST_SHIFTS };

/* Of the precision that the effects' spread implies. */
static const double LEAST_SHARE_WITHOUT_PRIOR = 0.2, MOST_SHARE = 4;

static double *column(const Site *site, const Chain *chain, Slot first, size_t k)
{
    return chain->values + first + k * site->stride;
}

static double *sums_of(const Site *site, const Chain *chain, size_t seen, size_t which)
{
    return column(site, chain, site->sums, site_sum(site, seen, which));
}

void site_observe(const Site *site, Chain *chain)
{
    for (size_t k = 0; k < site->shifts.count; k++)
        chain->values[site->origins + site->shifts.count + k] += chain->values[site->shifts.slots[k]];
    chain->values[site_count_slot(site)]++;
}

/* With the effects' covariance L L', `whitened` is L' precision L. Its eigenvalues are the data's shares of
 * all that is known, so they are held to a range. */
static void store_precision(const Site *site, Chain *chain, size_t lane, const double *root, double *whitened)
{
    size_t n = site->size;
    double shares[SITE_MOST_EFFECTS];
    linalg_eigen(whitened, n, shares);
    for (size_t e = 0; e < n; e++) {
        linalg_solve_upper(root, n, whitened + e * n);
        shares[e] = fmin(fmax(shares[e], site->has_prior ? 0 : LEAST_SHARE_WITHOUT_PRIOR), MOST_SHARE);
    }
    for (size_t j = 0; j < n; j++) {
        for (size_t k = 0; k <= j; k++) {
            double sum = 0;
            for (size_t e = 0; e < n; e++)
                sum += shares[e] * whitened[j + e * n] * whitened[k + e * n];
            column(site, chain, site->precision, linalg_packed(j) + k)[lane] = sum;
        }
    }
}

static void fit_lane(const Site *site, Chain *chain, size_t lane, double count)
{
    size_t n = site->size;
    double means[MOST_SEEN] = {0}, covariances[MOST_SEEN * SITE_MOST_EFFECTS] = {0}, *root = covariances,
           all = 0;
    for (size_t j = 0; j < site_seen_count(site); j++) {
        means[j] = sums_of(site, chain, j, SITE_SUM)[lane] / count;
        for (size_t k = 0; k < n && k <= j; k++)
            all += covariances[k + j * n] =
                sums_of(site, chain, j, SITE_PRODUCTS + k)[lane] / count - means[j] * means[k];
    }
    for (size_t j = 0; j < n; j++)
        for (size_t k = j + 1; k < n; k++)
            root[k + j * n] = root[j + k * n];
    for (size_t j = 0; j < n; j++)
        if (root[j + j * n] > 0)
            column(site, chain, site->spread, j)[lane] = sqrt(root[j + j * n]);
    if (!isfinite(all) || !linalg_cholesky(root, n))
        return;
    double *slopes = covariances + n * n, whitened[SITE_MOST_EFFECTS * SITE_MOST_EFFECTS] = {0};
    for (size_t j = 0; j < n + site->shifts.count; j++)
        linalg_solve_lower(root, n, slopes + j * n);
    for (size_t j = 0; j < n; j++) {
        column(site, chain, site->centre, j)[lane] = sums_of(site, chain, j, SITE_FIRST)[lane] + means[j];
        column(site, chain, site->pull, j)[lane] =
            sums_of(site, chain, n + j, SITE_FIRST)[lane] + means[n + j];
        for (size_t k = 0; k < n; k++) {
            for (size_t i = j; i < n; i++) {
                whitened[j + k * n] -= root[i + j * n] * slopes[k + i * n] / 2;
                whitened[k + j * n] -= root[i + j * n] * slopes[k + i * n] / 2;
            }
        }
    }
    store_precision(site, chain, lane, root, whitened);
    for (size_t s = 0; s < site->shifts.count; s++) {
        linalg_solve_upper(root, n, slopes + (n + s) * n);
        for (size_t k = 0; k < n; k++)
            column(site, chain, site->cross, s * n + k)[lane] = slopes[k + (n + s) * n];
    }
}

typedef struct {
    const Site *site;
    Chain *chain;
} Fitting;

static void fit_chunk(void *context, size_t chunk, G_GNUC_UNUSED uint32_t worker)
{
    const Fitting *fitting = context;
    const Site *site = fitting->site;
    for (size_t lane = chunk * CHUNK_LANES; lane < MIN((chunk + 1) * CHUNK_LANES, site->stride); lane++)
        fit_lane(site, fitting->chain, lane, fitting->chain->values[site_count_slot(site)]);
}

void site_fit(const Site *site, Chain *chain)
{
    size_t shifts = site->shifts.count;
    double *origins = chain->values + site->origins, count = chain->values[site_count_slot(site)];
    runner_share(chain->runner, (site->stride + CHUNK_LANES - 1) / CHUNK_LANES, fit_chunk,
                 &(Fitting){site, chain});
    for (size_t k = 0; k < shifts; k++)
        origins[k] = origins[shifts + k] / count;
    memset(origins + shifts, 0, (shifts + 1) * sizeof *origins);
    memset(chain->values + site->sums, 0,
           site_sum(site, site_seen_count(site), 0) * site->stride * sizeof(double));
}
