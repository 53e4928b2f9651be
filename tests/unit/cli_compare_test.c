#include "tests/support/comparing.h"

#include <criterion/criterion.h>
#include <math.h>

static double log_normal_cdf(double x)
{
    return log(erfc(-x * M_SQRT1_2) / 2);
}

/* The first fields of the first line after the headings. */
static void read_first_row(const char *csv, double *numbers, size_t count)
{
    char *at = strchr(csv, '\n');
    for (size_t k = 0; k < count; k++)
        numbers[k] = g_ascii_strtod(at + 1, &at);
}

Test(cli_compare, counts_only_what_is_observed)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.R",
               "v <- c(1, NA)\nS <- structure(c(4, 1, 1, 1), .Dim = c(2L, 2L))\n"
               "y <- c(NA, NA, 0.5)\nover <- c(1, 0)\n");
    desk_fit(desk, "a",
             "model { mu ~ dnorm(0, 1); v[1:2] ~ dmnorm(c(mu, mu), cov = S)\n"
             "  for (k in 1:3) { y[k] ~ dnorm(mu, 1) }\n"
             "  over[1] ~ dinterval(y[2], 1.5); over[2] ~ dinterval(y[3], 1.5) }",
             "--data data.R --iter 500");
    desk_run(desk, 0, "compare a --log-lik each.csv");
    const char *each = desk_read(desk, "each.csv");
    cr_assert(g_str_has_prefix(each, "v[1:2],y[2],y[3],.chain,.iteration,.draw\n"), "%.80s", each);
    cr_expect_eq(count_lines(each), 2001);
    double mu = 0, got[3];
    read_first_row(desk_read(desk, "a/draws.csv"), &mu, 1);
    read_first_row(each, got, 3);
    cr_expect_float_eq(got[0], -0.5 * (log(8 * M_PI) + pow(1 - mu, 2) / 4), 1e-5);
    cr_expect_float_eq(got[1], log_normal_cdf(mu - 1.5), 1e-5);
    cr_expect_float_eq(got[2], -0.5 * (log(2 * M_PI) + pow(0.5 - mu, 2)), 1e-5);
}

Test(cli_compare, scores_a_constraint_by_its_probability)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.R", "over <- 1\ny <- 0");
    desk_fit(desk, "a",
             "model { cut ~ dnorm(0, 1); y ~ dnorm(cut, 9); x ~ dnorm(0, 1); over ~ dinterval(x, cut) }",
             "--data data.R --iter 1000");
    desk_run(desk, 0, "compare a --pointwise cases.csv");
    const char *cases = desk_read(desk, "cases.csv");
    cr_expect_float_eq(csv_under(cases, "a,over", "elpd_loo"), log(0.5),
                       4 * csv_under(cases, "a,over", "mcse"));
    cr_expect_lt(csv_under(cases, "a,over", "mcse"), 0.05);
}

static void fit_variant(Desk *desk, const char *options)
{
    desk_run(desk, 0, arena_printf(desk->arena, "fit model.bcp --seed 1 --iter 2000 %s", options));
}

Test(cli_compare, refuses_other_observations)
{
    g_autoptr(Desk) desk = desk_new();
    fit_variant(desk, "--data data.csv --out a");
    fit_variant(desk, "--data data.csv --where 'y > 0.5' --out fewer");
    expect_contains(
        desk_run(desk, 1, "compare a fewer --pointwise cases.csv").err,
        "a and fewer were fitted to different observations: one has 12 observed values and the other 11");
    cr_expect_null(desk_read(desk, "cases.csv"));
    fit_variant(desk, "--data data.csv --prior-only --out prior");
    expect_contains(desk_run(desk, 1, "compare a prior").err, "--prior-only");
    expect_contains(desk_run(desk, 1, "compare a --by idd").err, "did you mean id?");
    desk_run(desk, 2, "compare a a --log-lik each.csv");
    desk_replace(desk, "data.csv", "ann,1.2", "bo,1.2");
    fit_variant(desk, "--data data.csv --out regrouped");
    expect_contains(desk_run(desk, 1, "compare a regrouped --by id").err, "id divides their observed values");
    desk_replace(desk, "data.csv", "bo,1.2", "ann,1.3");
    fit_variant(desk, "--data data.csv --out changed");
    expect_contains(desk_run(desk, 1, "compare a changed").err, "their observed values differ");
}

Test(cli_compare, pairs_cases_whatever_their_order_and_threads)
{
    g_autoptr(Desk) desk = desk_new();
    fit_variant(desk, "--data data.csv --out a");
    desk_replace(desk, "data.csv", "id,y\nann,1.2\nann,0.4\nann,1.9\n", "who,y\n");
    desk_replace(desk, "data.csv", "el,1.8\n", "el,1.8\nann,1.9\nann,0.4\nann,1.2\n");
    fit_variant(desk, "--data data.csv --set id=who --out b");
    for (const char *const *by = (const char *[]){"", "--by id", NULL}; *by; by++) {
        const char *words = arena_printf(desk->arena, "compare a b --format csv %s", *by);
        const char *csv = desk_run(desk, 0, arena_printf(desk->arena, "%s --threads 1", words)).out;
        cr_expect_lt(csv_under(csv, "a", "se_diff") + csv_under(csv, "b", "se_diff"), 0.2, "%s", csv);
        cr_expect_str_eq(csv, desk_run(desk, 0, arena_printf(desk->arena, "%s --threads 3", words)).out);
    }
    expect_contains(desk_run(desk, 0, "compare a b").out, "too little to tell them apart");
}

Test(cli_compare, gives_a_subject_the_outcomes_that_have_no_row)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "id,y,end\nb,1,0\nb,2,0\na,3,1\na,1,1\nc,2,1\n");
    desk_fit(desk, "a",
             "data { s <- factor(id); left <- per(s, end) }\n"
             "model { mu ~ dnorm(2, 1e12); for (r in 1:5) { y[r] ~ dnorm(mu, 1) }\n"
             "  for (i in 1:max(s)) { left[i] ~ dbern(0.2) } }",
             "--data data.csv --iter 500");
    desk_run(desk, 0, "compare a --by id --pointwise cases.csv");
    const char *cases = desk_read(desk, "cases.csv");
    cr_expect_float_eq(csv_under(cases, "a,b", "lppd"), -log(2 * M_PI) - 0.5 + log(0.8), 1e-5);
    cr_expect_float_eq(csv_under(cases, "a,a", "lppd"), -log(2 * M_PI) - 1 + log(0.2), 1e-5);
}

Test(cli_compare, does_not_rank_a_run_that_has_not_converged)
{
    g_autoptr(Desk) desk = desk_new();
    fit_variant(desk, "--data data.csv --out a");
    desk_run(desk, 0, DESK_FIT "--iter 50 --out short");
    Outcome outcome = desk_run(desk, 0, "compare short a --format csv");
    expect_contains(outcome.err, "short: it is not ranked");
    cr_expect(isnan(csv_under(outcome.out, "short", "rank")));
    cr_expect_eq(csv_under(outcome.out, "a", "rank"), 1);
}

static void fit_rows(Desk *desk, const char *name, const char *rows, const char *options)
{
    desk_fit(desk, name,
             arena_printf(desk->arena, "model { m ~ dunif(0.2, 0.9); for (r in 1:length(y)) { %s } }", rows),
             arena_printf(desk->arena, "--iter 1000 --overwrite %s", options));
}

Test(cli_compare, ranks_only_likelihoods_of_one_measure)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "id,y\na,0\na,1\nb,1\nb,0\nc,1\n");
    fit_rows(desk, "bernoulli", "y[r] ~ dbern(m)", "--data data.csv");
    fit_rows(desk, "normal", "y[r] ~ dnorm(m, 1)", "--data data.csv --keep-columns id");
    expect_contains(desk_run(desk, 1, "compare bernoulli normal").err,
                    "normal scores y[1] by a density and bernoulli by a probability");
    fit_rows(desk, "probit", "y[r] ~ dbern(phi(m))", "--data data.csv --keep-columns id");
    expect_contains(desk_run(desk, 1, "compare probit normal --by id").err, "by a density");
    fit_rows(desk, "latent", "z[r] ~ dnorm(m, 1); y[r] ~ dinterval(z[r], 0)", "--data data.csv");
    const char *csv = desk_run(desk, 0, "compare probit latent --format csv").out;
    cr_expect_float_eq(csv_under(csv, "probit", "elpd_loo"), csv_under(csv, "latent", "elpd_loo"), 0.1);
}

Test(cli_compare, knows_a_censored_value_by_its_ends)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "x,y\n1,0.5\n2,NA\n3,1.5\n");
    fit_rows(desk, "plain", "y[r] ~ dexp(m) C(2, 3)", "--data data.csv");
    fit_rows(desk, "truncated", "y[r] ~ dexp(m) T(0, ) C(2, 3)", "--data data.csv");
    const char *csv = desk_run(desk, 0, "compare plain truncated --format csv").out;
    cr_expect_float_eq(csv_under(csv, "plain", "elpd_loo"), csv_under(csv, "truncated", "elpd_loo"), 0.15);
    fit_rows(desk, "wider", "y[r] ~ dexp(m) T(0, ) C(2, 4)", "--data data.csv");
    expect_contains(desk_run(desk, 1, "compare truncated wider").err, "their observed values differ");
}

Test(cli_compare, ranks_no_trick)
{
    static const char *const tricks[] = {
        "zero[r] ~ dpois(100 - logdensity.norm(y[r], m, 1))", "one[r] ~ dbern(dnorm(y[r], m, 1) / 100)",
        "one[r] ~ dbern(exp(-(y[r] - m)^2 - 5))", "zero[r] ~ dloglik(-(y[r] - m)^2)"};
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "y,zero,one\n0.5,0,1\n2,0,1\n1,0,1\n");
    for (size_t k = 0; k < G_N_ELEMENTS(tricks); k++) {
        fit_rows(desk, "a", tricks[k], "--data data.csv");
        expect_contains(desk_run(desk, 1, "compare a a").err, "[1] is a dummy");
        cr_expect(isnan(csv_under(desk_run(desk, 0, "compare a --format csv").out, "a", "rank")));
    }
    fit_rows(desk, "a", "zero[r] ~ dpois(m * y[r])", "--data data.csv");
    desk_run(desk, 0, "compare a a");
}

/* Forty people, controls first. With `stride` they come in another order within each kind. */
static void write_people(Desk *desk, const char *name, int stride, double shift)
{
    g_autoptr(GString) csv = g_string_new("id,x,z,y\n");
    for (int row = 0; row < 40; row++) {
        int i = row / 20 * 20 + row * stride % 20, y = i / 20;
        g_string_append_printf(csv, "%d,%.3f,%.3f,%d\n", i, y + sin(i) + shift, y + sin(i) + cos(3 * i) / 4,
                               y);
    }
    desk_write(desk, name, csv->str);
}

static double se_diff(Desk *desk)
{
    const char *csv = desk_run(desk, 0, "compare a b --format csv").out;
    return csv_under(csv, "a", "se_diff") + csv_under(csv, "b", "se_diff");
}

Test(cli_compare, pairs_people_by_what_they_are)
{
    const char *by_x = "y[r] ~ dbern(ilogit(m * x[r]))", *by_z = "y[r] ~ dbern(ilogit(m * z[r]))";
    g_autoptr(Desk) desk = desk_new();
    write_people(desk, "first.csv", 1, 0);
    write_people(desk, "resorted.csv", 7, 0);
    write_people(desk, "others.csv", 1, 0.1);
    fit_rows(desk, "a", by_x, "--data first.csv --keep-columns id");
    fit_rows(desk, "b", by_z, "--data first.csv");
    double right = se_diff(desk);
    fit_rows(desk, "b", by_z, "--data resorted.csv --keep-columns id");
    cr_expect_float_eq(se_diff(desk), right, 0.05);
    fit_rows(desk, "b", by_z, "--data resorted.csv");
    cr_expect(isnan(se_diff(desk)));
    expect_contains(desk_run(desk, 0, "compare a b").err, "se_diff is withheld");
    fit_rows(desk, "b", by_x, "--data others.csv");
    expect_contains(desk_run(desk, 1, "compare a b").err, "their rows differ in x");
    fit_rows(desk, "a", by_x, "--data first.csv --where 'id != 3'");
    fit_rows(desk, "b", by_x, "--data first.csv --where 'id != 4'");
    expect_contains(desk_run(desk, 1, "compare a b").err, "in different rows");
}
