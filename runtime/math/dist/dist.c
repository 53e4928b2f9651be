#include "runtime/math/dist/parts.h"

#include <string.h>

static const Dist *const table[DIST_COUNT] = {
    [DIST_NORM] = &dist_norm,
    [DIST_LNORM] = &dist_lnorm,
    [DIST_T] = &dist_t,
    [DIST_NT] = &dist_nt,
    [DIST_CAUCHY] = &dist_cauchy,
    [DIST_LOGIS] = &dist_logis,
    [DIST_DEXP] = &dist_dexp,
    [DIST_UNIF] = &dist_unif,
    [DIST_BETA] = &dist_beta,
    [DIST_EXP] = &dist_exp,
    [DIST_GAMMA] = &dist_gamma,
    [DIST_INVGAMMA] = &dist_invgamma,
    [DIST_GEN_GAMMA] = &dist_gen_gamma,
    [DIST_WEIB] = &dist_weib,
    [DIST_PAR] = &dist_par,
    [DIST_CHISQR] = &dist_chisqr,
    [DIST_NCHISQR] = &dist_nchisqr,
    [DIST_F] = &dist_f,
    [DIST_GEV] = &dist_gev,
    [DIST_GPAR] = &dist_gpar,
    [DIST_FLAT] = &dist_flat,
    [DIST_NORMMIX] = &dist_normmix,
    [DIST_BERN] = &dist_bern,
    [DIST_BIN] = &dist_bin,
    [DIST_POIS] = &dist_pois,
    [DIST_NEGBIN] = &dist_negbin,
    [DIST_HYPER] = &dist_hyper,
    [DIST_BETABIN] = &dist_betabin,
    [DIST_CAT] = &dist_cat,
    [DIST_PICK] = &dist_pick,
    [DIST_MULTI] = &dist_multi,
    [DIST_SAMPLE] = &dist_sample,
    [DIST_DIRCH] = &dist_dirch,
    [DIST_MNORM] = &dist_mnorm,
    [DIST_MNORM_VCOV] = &dist_mnorm_vcov,
    [DIST_MT] = &dist_mt,
    [DIST_WISH] = &dist_wish,
    [DIST_INVWISH] = &dist_invwish,
    [DIST_LKJ] = &dist_lkj,
    [DIST_RW1] = &dist_rw1,
    [DIST_LOGLIK] = &dist_loglik,
    [DIST_INTERVAL] = &dist_interval,
    [DIST_ROUND] = &dist_round,
    [DIST_SUM] = &dist_sum,
};

const Dist *dist_get(DistId id)
{
    return table[id];
}

const Dist *dist_find(const char *name)
{
    for (size_t id = 0; id < DIST_COUNT; id++) {
        const Dist *dist = table[id];
        if (strcmp(dist->name, name) == 0 || (dist->alias && strcmp(dist->alias, name) == 0))
            return dist;
    }
    return NULL;
}

size_t dist_rank_length(Rank rank, size_t n)
{
    if (rank == RANK_SCALAR)
        return 1;
    return rank == RANK_VECTOR ? n : n * n;
}

size_t dist_params_length(const Dist *dist, size_t n)
{
    size_t length = 0;
    for (size_t k = 0; k < dist->param_count; k++)
        length += dist_rank_length(dist->params[k].rank, n);
    return length;
}

double dist_log_density(const Dist *dist, const double *x, const double *p, size_t n)
{
    size_t which = 0;
    return dist->check(p, n, &which) ? NAN : dist->log_density(x, p, n);
}

double dist_rounded_total(double total, size_t n)
{
    const double each = 0.005, most = 0.05;
    double gap = fabs(total - 1);
    return gap > TIE_TOLERANCE && gap <= fmin(each * (double)n, most) + TIE_TOLERANCE ? total : 1;
}
