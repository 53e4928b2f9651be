#include "runtime/math/rng.h"
#include "tests/support/comparing.h"

#include <criterion/criterion.h>
#include <math.h>

static double log_normal(double x, double mean, double variance)
{
    return -0.5 * (log(2 * M_PI * variance) + (x - mean) * (x - mean) / variance);
}

/* Numbers y[k] ~ N(mu, variance) with mu ~ N(0, 100), less one of them. */
typedef struct {
    double mean, variance;
} Belief;

static Belief belief_in_mean(const double *y, size_t count, double variance, size_t omitted)
{
    double precision = 0.01, weighted = 0;
    for (size_t k = 0; k < count; k++) {
        precision += k == omitted ? 0 : 1 / variance;
        weighted += k == omitted ? 0 : y[k] / variance;
    }
    return (Belief){weighted / precision, 1 / precision};
}

typedef struct {
    double at_mean, p_d, lpml, log_mean_likelihood;
} Exact;

static Exact exact_for_mean(const double *y, size_t count, double variance)
{
    Belief all = belief_in_mean(y, count, variance, SIZE_MAX);
    double n = (double)count, average = 0;
    Exact exact = {.p_d = n * all.variance / variance};
    for (size_t k = 0; k < count; k++) {
        Belief rest = belief_in_mean(y, count, variance, k);
        exact.lpml += log_normal(y[k], rest.mean, rest.variance + variance);
        exact.at_mean += log_normal(y[k], all.mean, variance);
        average += y[k] / n;
    }
    exact.log_mean_likelihood = exact.at_mean - log_normal(average, all.mean, variance / n) +
                                log_normal(average, all.mean, variance / n + all.variance);
    return exact;
}

static void expect_near(const char *csv, const char *run, const char *heading, double expected,
                        double tolerance)
{
    double got = csv_under(csv, run, heading);
    cr_expect_float_eq(got, expected, tolerance, "%s of %s is %g, not %g", heading, run, got, expected);
}

static void expect_lpml(const char *csv, const char *run, double expected)
{
    double mcse = csv_under(csv, run, "mcse_elpd_loo");
    cr_expect_lt(mcse, 0.3);
    expect_near(csv, run, "lpml", expected, 4 * mcse);
    expect_near(csv, run, "elpd_loo", expected, 4 * mcse);
}

enum { SUBJECTS = 20, VISITS = 4 };

/* Writes data.csv, with subject 1 raised by `shift`. Sets the subjects' means, and returns the log density of
 * the visits given those, which no parameter enters. */
static double write_levels(Desk *desk, double shift, double *y, double *means)
{
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    g_autoptr(GString) csv = g_string_new("id,y\n");
    double within = 0;
    for (size_t i = 0; i < SUBJECTS; i++, y += VISITS) {
        double level = 3 + rng_normal(&rng) + (i == 0 ? shift : 0);
        means[i] = 0;
        for (size_t j = 0; j < VISITS; j++) {
            y[j] = level + rng_normal(&rng);
            means[i] += y[j] / VISITS;
            g_string_append_printf(csv, "s%zu,%.17g\n", i + 1, y[j]);
        }
        for (size_t j = 0; j < VISITS; j++)
            within += log_normal(y[j], means[i], 1);
        within -= log_normal(0, 0, 1.0 / VISITS);
    }
    desk_write(desk, "data.csv", csv->str);
    return within;
}

static const char pooled[] =
    "model { mu ~ dnorm(0, 0.01); for (r in 1:length(y)) { y[r] ~ dnorm(mu, var = v) } }";
static const char levels[] = "data { s <- factor(id) }\n"
                             "model { mu ~ dnorm(0, 0.01)\n"
                             "  for (i in 1:max(s)) { level[i] ~ dnorm(mu, var = v) }\n"
                             "  for (r in 1:length(y)) { y[r] ~ dnorm(level[s[r]], 1) } }";

/* The deviance of one parameter has the sd sqrt(2), and there are 8000 draws. */
static const double DEVIANCE_ERROR = 0.016;

Test(compare, equals_the_closed_forms_by_observation)
{
    g_autoptr(Desk) desk = desk_new();
    double y[SUBJECTS * VISITS], means[SUBJECTS];
    write_levels(desk, 0, y, means);
    desk_fit(desk, "a", pooled, "--data data.csv --set v=2 --iter 1999");
    const char *csv = desk_run(desk, 0, "compare a --format csv").out;
    cr_expect(g_str_has_prefix(csv, "run,dic,p_d,lpml,waic,elpd_loo,se_elpd_loo,log_psbf,log_pobf,"));
    Exact exact = exact_for_mean(y, G_N_ELEMENTS(y), 2);
    expect_near(csv, "a", "p_d", exact.p_d, 4 * DEVIANCE_ERROR);
    expect_near(csv, "a", "dic", -2 * exact.at_mean + 2 * exact.p_d, 8 * DEVIANCE_ERROR);
    expect_near(csv, "a", "p_v", exact.p_d, 12 * DEVIANCE_ERROR);
    expect_near(csv, "a", "log_mean_likelihood", exact.log_mean_likelihood, 2 * DEVIANCE_ERROR);
    expect_lpml(csv, "a", exact.lpml);
}

Test(compare, equals_the_closed_forms_by_subject)
{
    g_autoptr(Desk) desk = desk_new();
    double y[SUBJECTS * VISITS], means[SUBJECTS], within = write_levels(desk, 0, y, means);
    desk_fit(desk, "wide", levels, "--data data.csv --set v=9 --iter 1999");
    desk_fit(desk, "right", levels, "--data data.csv --set v=1 --iter 1999");
    const char *csv = desk_run(desk, 0, "compare wide right --by id --format csv").out;
    Exact wide = exact_for_mean(means, SUBJECTS, 9 + 1.0 / VISITS);
    Exact right = exact_for_mean(means, SUBJECTS, 1 + 1.0 / VISITS);
    expect_lpml(csv, "wide", within + wide.lpml);
    expect_lpml(csv, "right", within + right.lpml);
    expect_near(csv, "right", "log_psbf", right.lpml - wide.lpml, 4 * DEVIANCE_ERROR);
    expect_near(csv, "right", "log_pobf", right.log_mean_likelihood - wide.log_mean_likelihood,
                2 * DEVIANCE_ERROR);
    expect_near(csv, "right", "rank", 1, 0);
    expect_near(csv, "wide", "rank", 2, 0);
}

Test(compare, finds_the_mean_likelihood_of_many_parameters)
{
    enum { GROUPS = 60 };
    g_autoptr(Desk) desk = desk_new();
    g_autoptr(GString) data = g_string_new("g,y\n");
    double expected = 0;
    for (size_t g = 1; g <= GROUPS; g++) {
        const double y[] = {(double)g / 10, 1 + (double)g / 10};
        g_string_append_printf(data, "%zu,%g\n%zu,%g\n", g, y[0], g, y[1]);
        expected += exact_for_mean(y, 2, 1).log_mean_likelihood;
    }
    desk_write(desk, "data.csv", data->str);
    desk_fit(desk, "a",
             "model { for (k in 1:max(g)) { mu[k] ~ dnorm(0, 0.01) }\n"
             "  for (r in 1:length(y)) { y[r] ~ dnorm(mu[g[r]], 1) } }",
             "--data data.csv --iter 1000");
    /* The error is that of the draws' mean: 60 coordinates of 4000 draws. */
    expect_near(desk_run(desk, 0, "compare a --format csv").out, "a", "log_mean_likelihood", expected, 0.05);
}

Test(compare, repairs_an_outlying_observation_by_integrating)
{
    g_autoptr(Desk) desk = desk_new();
    const double y[] = {0.1, -0.5, 0.7, 0.3, 14};
    desk_write(desk, "data.csv", "y\n0.1\n-0.5\n0.7\n0.3\n14\n");
    desk_fit(desk, "a", pooled, "--data data.csv --set v=1 --iter 1000");
    desk_run(desk, 0, "compare a --refits 0 --pointwise cases.csv");
    Belief rest = belief_in_mean(y, 5, 1, 4);
    expect_near(desk_read(desk, "cases.csv"), "a,y[5]", "elpd_loo",
                log_normal(14, rest.mean, rest.variance + 1), 1e-8);
    expect_contains(desk_read(desk, "cases.csv"), ",integrated\n");
}

Test(compare, refits_for_an_outlying_subject_or_withholds)
{
    g_autoptr(Desk) desk = desk_new();
    double y[SUBJECTS * VISITS], means[SUBJECTS], within = write_levels(desk, 21, y, means);
    desk_fit(desk, "a", levels, "--data data.csv --set v=1 --iter 1000");
    Outcome repaired = desk_run(desk, 0, "compare a --by id --format csv");
    expect_contains(repaired.err, "1 of 20 subjects, so the model was refitted");
    expect_lpml(repaired.out, "a", within + exact_for_mean(means, SUBJECTS, 1 + 1.0 / VISITS).lpml);
    Outcome withheld = desk_run(desk, 0, "compare a --by id --refits 0 --format csv");
    expect_contains(withheld.err, "needs --refits 1");
    for (const char *const *name = (const char *[]){"lpml", "elpd_loo", "log_psbf", "rank", NULL}; *name;
         name++)
        cr_expect(isnan(csv_under(withheld.out, "a", *name)), "%s is given", *name);
}

/* A level that falls after a change point, whose sd between subjects is `spread`. */
static void write_cohort(Desk *desk, size_t subjects, double spread)
{
    Rng rng = rng_stream(2, STREAM_DATA, 0, 0);
    g_autoptr(GString) csv = g_string_new("id,t,y,seen\n");
    for (size_t i = 1; i <= subjects; i++) {
        double level = 10 + rng_normal(&rng), at = 5 + spread * rng_normal(&rng),
               start = 2 * rng_uniform(&rng);
        for (int visit = 0; visit < 5; visit++) {
            double t = start + 2 * visit, y = level - fmax(t - at, 0) + 0.7 * rng_normal(&rng);
            g_string_append_printf(csv, "%zu,%.3f,%.3f,%.3f\n", i, t, y, y);
        }
    }
    desk_write(desk, "data.csv", csv->str);
}

/* The subject `held` is not fitted, so its effects are drawn afresh, and `predictive` has the mean
 * p(its outcomes | the others'). */
static const char individual[] =
    "data { held <- 0; outcome <- ifelse(id == held, NA, y) }\n"
    "model {\n"
    "  for (r in 1:length(t)) {\n"
    "    mu[r] <- own.level[id[r]] + slope * max(t[r] - own.change[id[r]], 0)\n"
    "    outcome[r] ~ dnorm(mu[r], sd = sigma)\n"
    "    score[r] <- ifelse(id[r] == held, logdensity.norm(seen[r], mu[r], 1 / sigma^2), 0)\n"
    "  }\n"
    "  for (i in 1:max(id)) { own.level[i] ~ dnorm(level, sd = tau); own.change[i] ~ dnorm(change, sd = "
    "spread) }\n"
    "  level ~ dnorm(10, sd = 5); slope ~ dnorm(0, sd = 2); change ~ dnorm(5, sd = 3)\n"
    "  sigma ~ dunif(0, 3); tau ~ dunif(0, 3); spread ~ dunif(0, 4)\n"
    "  predictive <- exp(sum(score))\n"
    "}\n";

Test(compare, agrees_with_refitting_without_each_subject)
{
    enum { COHORT = 12 };
    g_autoptr(Desk) desk = desk_new();
    write_cohort(desk, COHORT, 1.5);
    desk_fit(desk, "all", individual, "--data data.csv --iter 8000 --monitor level,slope,change,sigma");
    desk_run(desk, 0, "compare all --by id --pointwise cases.csv");
    const char *cases = desk_read(desk, "cases.csv");
    for (unsigned i = 1; i <= COHORT; i++) {
        const char *name = arena_printf(desk->arena, "without%u", i),
                   *row = arena_printf(desk->arena, "all,%u", i);
        desk_fit(
            desk, name, individual,
            arena_printf(desk->arena, "--data data.csv --set held=%u --iter 4000 --monitor predictive", i));
        const char *summary = desk_read(desk, arena_printf(desk->arena, "%s/summary.csv", name));
        double mean = csv_under(summary, "predictive", "mean");
        double error =
            hypot(csv_under(summary, "predictive", "mcse_mean") / mean, csv_under(cases, row, "mcse"));
        cr_expect_lt(error, 0.2);
        expect_near(cases, row, "elpd_loo", log(mean), 4 * error);
    }
}

static double lead_of_individual(double spread)
{
    g_autoptr(Desk) desk = desk_new();
    write_cohort(desk, 60, spread);
    desk_fit(desk, "common", individual,
             "--data data.csv --monitor change --prior 'for (i in 1:max(id)) { own.change[i] <- change }'");
    desk_fit(desk, "own", individual, "--data data.csv --monitor change,spread");
    const char *csv = desk_run(desk, 0, "compare common own --by id --format csv").out;
    cr_expect_eq(csv_under(csv, "own", "rank"), spread > 0 ? 1 : 2);
    return csv_under(csv, "own", "log_psbf");
}

Test(compare, prefers_the_change_points_that_the_data_have)
{
    cr_expect_gt(lead_of_individual(1.5), 10);
    cr_expect_lt(lead_of_individual(0), 0);
}
