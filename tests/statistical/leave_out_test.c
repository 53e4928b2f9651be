/* Most models here hold their parameter `one` at 1, so that each case's density given the others has a closed
 * form. */
#include "runtime/math/rng.h"
#include "tests/support/comparing.h"

#include <criterion/criterion.h>
#include <math.h>

#define ONE "one ~ dnorm(1, 1e12)\n"

static double log_normal(double x, double mean, double variance)
{
    return -0.5 * (log(2 * M_PI * variance) + (x - mean) * (x - mean) / variance);
}

static double poisson(double count, double mean)
{
    return exp(count * log(mean) - mean - lgamma(count + 1));
}

static Outcome score(Desk *desk, const char *model, const char *by)
{
    desk_fit(desk, "a", model, "--data data.csv --iter 1000 --monitor one --overwrite");
    return desk_run(
        desk, 0,
        arena_printf(desk->arena, "compare a --format csv --pointwise cases.csv --overwrite %s", by));
}

static void expect_case(Desk *desk, const char *name, double expected, double tolerance)
{
    double got = csv_under(desk_read(desk, "cases.csv"), arena_printf(desk->arena, "a,%s", name), "elpd_loo");
    cr_expect_float_eq(got, expected, tolerance, "%s has %g, not %g", name, got, expected);
}

static void expect_no_rank(Outcome outcome, const char *reason)
{
    for (const char *const *name =
             (const char *[]){"dic", "waic", "lpml", "elpd_loo", "log_pobf", "rank", NULL};
         *name; name++)
        cr_expect(isnan(csv_under(outcome.out, "a", *name)), "%s is given", *name);
    expect_contains(outcome.err, reason);
}

Test(leave_out, sums_over_own_indicators_and_counts)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "y\n0\n3\n");
    score(desk, "model { " ONE "for (r in 1:2) { z[r] ~ dbern(0.4); y[r] ~ dpois(2 * one * z[r]) } }", "");
    expect_case(desk, "y[1]", log(0.6 + 0.4 * poisson(0, 2)), 1e-5);
    expect_case(desk, "y[2]", log(0.4 * poisson(3, 2)), 1e-5);
    score(desk, "model { " ONE "for (r in 1:2) { n[r] ~ dpois(9 * one); y[r] ~ dbin(0.25, n[r]) } }", "");
    expect_case(desk, "y[2]", log(poisson(3, 2.25)), 1e-5);
}

Test(leave_out, integrates_own_weights_and_simplexes)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "y\n1\n3\n");
    score(
        desk,
        "model { " ONE
        "for (r in 1:2) { w[r] ~ dgamma(1, one); u[r] ~ dnorm(0, 2 * w[r]); y[r] ~ dnorm(u[r], 2 * w[r]) } }",
        "");
    expect_case(desk, "y[2]", -1.5 * log(2 + 9), 0.02);
    score(desk, "model { " ONE "for (r in 1:2) { p[r, 1:3] ~ ddirch(c(one, 2, 3)); y[r] ~ dcat(p[r, ]) } }",
          "");
    expect_case(desk, "y[1]", log(1.0 / 6), 0.03);
    expect_case(desk, "y[2]", log(3.0 / 6), 0.03);
}

Test(leave_out, gives_one_model_written_twice_one_score)
{
    g_autoptr(Desk) desk = desk_new();
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    g_autoptr(GString) data = g_string_new("y\n");
    for (size_t r = 0; r < 60; r++)
        g_string_append_printf(data, "%d\n", (int)exp(1 + rng_normal(&rng)));
    desk_write(desk, "data.csv", data->str);
    desk_fit(desk, "a", "model { m ~ dexp(0.1); for (r in 1:60) { y[r] ~ dnegbin(2 / (2 + m), 2) } }",
             "--data data.csv --iter 2000");
    desk_fit(desk, "b",
             "model { m ~ dexp(0.1); for (r in 1:60) { w[r] ~ dgamma(2, 2); y[r] ~ dpois(m * w[r]) } }",
             "--data data.csv --iter 4000");
    const char *csv = desk_run(desk, 0, "compare a b --format csv").out;
    for (const char *const *name =
             (const char *[]){"dic", "waic", "lpml", "elpd_loo", "log_mean_likelihood", NULL};
         *name; name++)
        cr_expect_float_eq(csv_under(csv, "a", *name), csv_under(csv, "b", *name), 0.5, "%s in %s", *name,
                           csv);
}

Test(leave_out, frees_a_shared_state_that_one_observation_proves)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "y\n0\n1\n0\n");
    score(desk, "model { " ONE "z ~ dbern(0.5); for (r in 1:3) { y[r] ~ dbern(0.6 * one * z) } }", "");
    expect_case(desk, "y[2]", log(0.6 * 0.16 / 1.16), 1e-4);
    expect_case(desk, "y[1]", log(0.4), 1e-4);
    score(desk,
          "model { " ONE "z[1] ~ dbern(0.5); for (r in 2:3) { z[r] ~ dbern(0.5 * z[r - 1]) }\n"
          "for (r in 1:3) { y[r] ~ dbern(0.5 * one * z[r]) } }",
          "");
    expect_case(desk, "y[2]", log(0.046875 / (0.5 + 0.125 + 2 * 0.046875)),
                4 * csv_under(desk_read(desk, "cases.csv"), "a,y[2]", "mcse"));
}

Test(leave_out, frees_a_bound_that_the_largest_observation_sets)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "y\n1\n2\n1.5\n4\n");
    score(desk, "model { " ONE "top ~ dpar(2, 0.5); for (r in 1:4) { y[r] ~ dunif(0, top * one) } }", "");
    expect_case(desk, "y[4]", log(5.0 / 6 * pow(2, 5) / pow(4, 6)),
                4 * csv_under(desk_read(desk, "cases.csv"), "a,y[4]", "mcse"));
}

#define SERIES "id,y\na,0.5\na,2\na,1\nb,-1\nb,0.3\nb,1.1\n"
#define START "model { " ONE "y[1] ~ dnorm(0, 1); for (t in 2:6) { y[t] ~ dnorm(0.5 * one * "

Test(leave_out, follows_an_outcome_to_the_later_ones)
{
    static const char *const models[] = {
        START "y[t - 1], 1) } }",
        START "(y[t - 1] - mean(y)) + 0.5 * mean(y), 1) } }",
        "data { for (t in 2:6) { lag[t] <- y[t - 1] } }\n" START "lag[t], 1) } }",
        "data { twice <- 2 * y; lag <- c(0, twice[1:(length(y) - 1)]) }\n" START "lag[t] / 2, 1) } }",
        "before <- function(k) y[k - 1]\n" START "before(t), 1) } }",
    };
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", SERIES);
    for (size_t k = 0; k < G_N_ELEMENTS(models); k++) {
        score(desk, models[k], "");
        expect_case(desk, "y[2]", log_normal(2, 0.5 * (0.5 + 1) / 1.25, 1 / 1.25), 1e-4);
        expect_case(desk, "y[6]", log_normal(1.1, 0.15, 1), 1e-4);
    }
    desk_fit(desk, "a", *models, "--data data.csv --iter 1000 --keep-columns id --overwrite");
    desk_run(desk, 0, "compare a --by id --pointwise cases.csv --overwrite");
    expect_case(desk, "a",
                log_normal(0.5, 0, 1) + log_normal(2, 0.25, 1) + log_normal(1, 1, 1) +
                    log_normal(-1, 0.5, 1) - log_normal(-1, 0, 1 + 0.25 + 0.0625 + 0.015625),
                1e-4);
}

Test(leave_out, follows_an_outcome_across_a_gap)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "y\n0.5\n2\nNA\n-1\n0.3\n1.1\n");
    score(desk, START "y[t - 1], 1) } }", "");
    expect_case(desk, "y[2]",
                log_normal(2, 0.25, 1) + log_normal(-1, 0.5, 1.25) - log_normal(-1, 0.0625, 1.3125), 1e-4);
    expect_case(desk, "y[4]",
                log_normal(-1, 0.5, 1.25) + log_normal(0.3, -0.5, 1) - log_normal(0.3, 0.25, 1.3125), 1e-4);
}

Test(leave_out, follows_states_and_counts)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "y\n1\n2\n1\n");
    score(desk,
          "data { P <- cbind(c(0.9, 0.3), c(0.1, 0.7)) }\n"
          "model { " ONE "for (t in 2:3) { y[t] ~ dcat(one * P[y[t - 1], ]) } }",
          "");
    expect_case(desk, "y[2]", log(0.03 / (0.03 + 0.81)), 1e-4);
    score(desk, "model { " ONE "for (t in 2:3) { y[t] ~ dpois(one + y[t - 1] / 2) } }", "");
    double total = 0;
    for (int count = 0; count < 40; count++)
        total += poisson(count, 1.5) * poisson(1, 1 + count / 2.0);
    expect_case(desk, "y[2]", log(poisson(2, 1.5) * poisson(1, 2) / total), 1e-4);
}

Test(leave_out, gives_no_rank_where_a_lag_cannot_be_followed)
{
    static const char sibling[] =
        "data { z <- 2 * y; lag[1] <- 0; for (t in 2:6) { lag[t] <- ifelse(s[t] == s[t - 1], y[t - 1], 0) }\n"
        "  s <- factor(id) }\n"
        "model { " ONE "for (t in 1:6) { z[t] ~ dnorm(one * lag[t], 1) } }";
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", SERIES);
    expect_no_rank(score(desk, sibling, ""), "other outcomes depend on z[1]");
    cr_expect_eq(csv_under(score(desk, sibling, "--by id").out, "a", "rank"), 1);
    expect_case(desk, "a", log_normal(1, 0, 1) + log_normal(4, 0.5, 1) + log_normal(2, 2, 1), 1e-4);
    expect_no_rank(score(desk,
                         "data { other <- y[c(2, 1, 4, 3, 6, 5)] }\n"
                         "model { " ONE "for (t in 1:6) { y[t] ~ dnorm(one * other[t], 1) } }",
                         ""),
                   "in a circle");
}

Test(leave_out, takes_totals_limits_and_priors_for_constants)
{
    static const char *const models[] = {
        "data { Y <- cbind(y, n); for (r in 1:3) { total[r] <- sum(Y[r, ]) } }\n"
        "model { " ONE "for (r in 1:3) { Y[r, 1:2] ~ dmulti(c(one, 1), total[r]) } }",
        "data { t <- ifelse(n > 1, y, NA); over <- is.na(t) }\n"
        "model { " ONE "for (r in 1:3) { t[r] ~ dexp(one); over[r] ~ dinterval(t[r], y[r]) } }",
        ("data { first <- y[1] }\n"
         "model { one ~ dnorm(first, 1e12); for (r in 1:3) { y[r] ~ dnorm(one, 1); gap[r] <- y[r] - y[1] } "
         "}"),
    };
    const double expected[] = {log(3.0 / 8) + log(3.0 / 8) + log(0.25 * 15 / 16), -5,
                               3 * log_normal(0, 0, 1) - 1};
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "y,n\n1,2\n2,1\n2,4\n");
    for (size_t k = 0; k < G_N_ELEMENTS(models); k++)
        cr_expect_float_eq(csv_under(score(desk, models[k], "").out, "a", "elpd_loo"), expected[k], 1e-4,
                           "%s", models[k]);
}

Test(leave_out, frees_the_state_of_a_latent_series)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", "y\n0.5\n2\n");
    score(desk,
          "model { " ONE "x[1] ~ dnorm(0, one); x[2] ~ dnorm(x[1], 1); x[3] ~ dnorm(x[2], 1)\n"
          "for (t in 1:2) { y[t] ~ dnorm(x[2 * t - 1], 9) } }",
          "");
    const char *cases = desk_read(desk, "cases.csv");
    double variance = 3 + 1.0 / 9;
    expect_case(desk, "y[1]", log_normal(0.5, 2 / variance, 1 + 1.0 / 9 - 1 / variance),
                4 * csv_under(cases, "a,y[1]", "mcse"));
    expect_contains(cases, ",integrated\n");
}

Test(leave_out, gives_no_rank_for_a_lag_that_the_file_holds)
{
    g_autoptr(Desk) desk = desk_new();
    g_autoptr(GString) data = g_string_new("y,before,other\n");
    for (int r = 0; r < 30; r++)
        g_string_append_printf(data, "%.3f,%.3f,%.3f\n", sin(r), r % 5 ? sin(r - 1) : 0, cos(r));
    desk_write(desk, "data.csv", data->str);
    expect_no_rank(score(desk, "model { " ONE "for (t in 1:30) { y[t] ~ dnorm(one * before[t], 1) } }", ""),
                   "before holds the previous row's y");
    Outcome other = score(desk, "model { " ONE "for (t in 1:30) { y[t] ~ dnorm(one * other[t], 1) } }", "");
    cr_expect_eq(csv_under(other.out, "a", "rank"), 1);
}
