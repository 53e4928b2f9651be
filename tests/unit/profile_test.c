#include "runtime/math/rng.h"
#include "tests/support/model.h"
#include "tests/support/program.h"
#include "tools/profile/profile.h"

#include <criterion/criterion.h>
#include <math.h>

static const Profile *try_profile(TestModel text, ProfileOptions options, const char **messages)
{
    Diags *diags = diags_new();
    options.level = 0.95;
    const Profile *profile = profile_compute(test_arena(), test_model(text), &options, diags);
    *messages = arena_adopt(test_arena(), diags_take_text(diags), g_free);
    diags_free(diags);
    return profile;
}

static const Profile *profile_of(const char *model, const char *data, ProfileOptions options)
{
    const char *messages = NULL;
    const Profile *profile = try_profile((TestModel){.model = model, .data = data}, options, &messages);
    cr_assert(profile, "%s", messages);
    return profile;
}

/* The log likelihood of n normal numbers, maximised over their variance. */
static double best_over_variance(double n, double squares)
{
    return -n / 2 * (log(2 * M_PI * squares / n) + 1);
}

enum { GROUPS = 30, SIZE = 2 };

typedef struct {
    char *csv;
    double y[GROUPS][SIZE];
} Pairs;

static Pairs draw_pairs(double between)
{
    Rng rng = rng_stream(3, STREAM_DATA, 0, 0);
    GString *csv = g_string_new("id,j,y\n");
    Pairs pairs;
    for (size_t i = 0; i < GROUPS; i++) {
        double level = 5 + between * rng_normal(&rng);
        for (size_t j = 0; j < SIZE; j++) {
            pairs.y[i][j] = level + rng_normal(&rng);
            g_string_append_printf(csv, "%zu,%zu,%.17g\n", i + 1, j + 1, pairs.y[i][j]);
        }
    }
    pairs.csv = arena_adopt(test_arena(), g_string_free(csv, FALSE), g_free);
    return pairs;
}

/* A pair's sum and difference are independent. The sum's variance is the larger, or else they are equal. */
static double exact_profile(const Pairs *pairs, double mu)
{
    double sums = 0, differences = 0;
    for (size_t i = 0; i < GROUPS; i++) {
        sums += pow(pairs->y[i][0] + pairs->y[i][1] - 2 * mu, 2) / 2;
        differences += pow(pairs->y[i][0] - pairs->y[i][1], 2) / 2;
    }
    return sums > differences ? best_over_variance(GROUPS, sums) + best_over_variance(GROUPS, differences)
                              : best_over_variance(2 * GROUPS, sums + differences);
}

static void expect_exact(const Pairs *pairs, const char *model, const char *integrated)
{
    const Profile *profile =
        profile_of(model, pairs->csv, (ProfileOptions){"mu", .from = 3, .to = 7, .step = 0.4});
    cr_assert_eq(profile->count, 11);
    for (const ProfilePoint *at = profile->points; at < profile->points + profile->count; at++)
        cr_expect_float_eq(at->loglik, exact_profile(pairs, at->value), 1e-4, "%g at %g, not %g", at->loglik,
                           at->value, exact_profile(pairs, at->value));
    double mean = 0;
    for (size_t i = 0; i < GROUPS; i++)
        mean += (pairs->y[i][0] + pairs->y[i][1]) / (2 * GROUPS);
    cr_expect_float_eq(profile->peaks->value, mean, 1e-3);
    cr_assert_eq(profile->interval_count, 1);
    cr_expect_float_eq(exact_profile(pairs, profile->intervals->lower), exact_profile(pairs, mean) - 1.92073,
                       2e-3);
    cr_expect_float_eq(exact_profile(pairs, profile->intervals->upper), exact_profile(pairs, mean) - 1.92073,
                       2e-3);
    cr_expect_str_eq(profile->integrated, integrated);
}

#define CENTRED                                                                                              \
    "model { for (r in 1:length(y)) { y[r] ~ dnorm(u[id[r]], tau) }\n"                                       \
    "  for (i in 1:max(id)) { u[i] ~ dnorm(mu, sd = s) }\n"

Test(profile, equals_the_closed_form_whatever_the_priors)
{
    Pairs pairs = draw_pairs(2);
    expect_exact(&pairs, CENTRED "mu ~ dnorm(0, 0.01); tau ~ dgamma(0.001, 0.001); s ~ dunif(0, 100) }", "u");
    expect_exact(&pairs,
                 CENTRED "mu ~ dnorm(m, 100); m ~ dunif(0, 1); tau ~ dunif(5, 9); s ~ dunif(0, 0.5) }", "u");
    expect_exact(&pairs,
                 "model { for (r in 1:length(y)) { y[r] ~ dnorm(mu + s * z[id[r]], var = v) }\n"
                 "  for (i in 1:max(id)) { z[i] ~ dnorm(0, 1) }\n"
                 "  mu ~ dflat(); v ~ dexp(1); s ~ dnorm(0, 1) T(0, ) }",
                 "z");
}

/* So few groups could be fixed effects, were it not for their scale. */
Test(profile, integrates_a_scaled_effect_however_it_is_written)
{
    static const char *const effects[] = {
        "u[i] ~ dnorm(0, sd = s)",
        "z[i] ~ dnorm(0, 1); u[i] <- s * z[i]",
        "z[i] ~ dnorm(0, 1); u[i] <- (s * id[2 * i] + s * (9 - id[2 * i])) * z[i]",
        "z[i] ~ dnorm(0, 0.01); u[i] <- z[i] / sqrt(s)",
        ("for (k in 1:2) { z[i, k] ~ dnorm(0, 1) }; v[i, 1:2] <- cbind(c(s, 0), c(0, s)) %*% z[i, ]; u[i] <- "
         "v[i, 1]"),
    };
    const char *data = "id,y\n1,1\n1,2\n2,6\n2,5\n3,9\n3,7\n4,3\n4,5\n5,0\n5,2\n";
    double expected = best_over_variance(5, 77.0) + best_over_variance(5, 7);
    for (size_t k = 0; k < G_N_ELEMENTS(effects); k++) {
        g_autofree char *model = g_strdup_printf(
            "model { for (r in 1:10) { y[r] ~ dnorm(mu + u[id[r]], tau) }; for (i in 1:5) { %s }\n"
            "  mu ~ dflat(); tau ~ dexp(1); s ~ dunif(0, 200) }",
            effects[k]);
        for (uint64_t seed = 1; seed <= 3; seed++) {
            ProfileOptions options = {"mu", .from = 3, .to = 3, .step = 1, .seed = seed};
            cr_expect_float_eq(profile_of(model, data, options)->points->loglik, expected, 1e-4, "%s",
                               effects[k]);
        }
    }
}

Test(profile, follows_a_variance_to_zero_and_back)
{
    Pairs pairs = draw_pairs(0);
    for (size_t i = 0; i < GROUPS; i++)
        pairs.y[i][1] -= 0.5 * (pairs.y[i][0] - 5);
    g_autoptr(GString) csv = g_string_new("id,y\n");
    for (size_t i = 0; i < GROUPS; i++)
        g_string_append_printf(csv, "%zu,%.17g\n%zu,%.17g\n", i + 1, pairs.y[i][0], i + 1, pairs.y[i][1]);
    pairs.csv = csv->str;
    expect_exact(&pairs, CENTRED "mu ~ dnorm(0, 0.01); tau ~ dgamma(1, 1); s ~ dunif(0, 100) }", "u");
}

/* With noise of a known variance, the best covariance has the data's eigenvalues less that, or 0. */
Test(profile, reaches_a_singular_covariance)
{
    Pairs pairs = draw_pairs(2);
    const Profile *profile =
        profile_of("data { for (a in 1:2) { for (b in 1:2) { R[a, b] <- equals(a, b) } } }\n"
                   "model { for (r in 1:length(y)) { y[r] ~ dnorm(u[id[r], j[r]], var = 3) }\n"
                   "  for (i in 1:max(id)) { u[i, 1:2] ~ dmnorm(c(mu, mu), P) }\n"
                   "  mu ~ dnorm(0, 0.01); P[1:2, 1:2] ~ dwish(R, 3) }",
                   pairs.csv, (ProfileOptions){"mu", .from = 5, .to = 5, .step = 1});
    double a = 0, b = 0, c = 0;
    for (size_t i = 0; i < GROUPS; i++) {
        a += pow(pairs.y[i][0] - 5, 2) / GROUPS;
        b += (pairs.y[i][0] - 5) * (pairs.y[i][1] - 5) / GROUPS;
        c += pow(pairs.y[i][1] - 5, 2) / GROUPS;
    }
    double large = (a + c) / 2 + hypot((a - c) / 2, b), small = a + c - large;
    cr_assert(small < 3 && large > 3);
    cr_expect_float_eq(
        profile->points->loglik,
        best_over_variance(GROUPS, GROUPS * large) - GROUPS / 2.0 * (log(6 * M_PI) + small / 3), 1e-4);
}

Test(profile, finds_the_higher_of_two_maxima_and_both_intervals)
{
    const Profile *profile =
        profile_of("model { x ~ dunif(-3, 0); y ~ dnorm(x^2, 100); z ~ dnorm(x, 0.1) }", "y <- 4\nz <- 2",
                   (ProfileOptions){"x", .from = -3, .to = 3, .step = 0.35});
    cr_assert_eq(profile->peak_count, 2);
    cr_expect_float_eq(profile->peaks[0].value, 2, 1e-3);
    cr_expect_float_eq(profile->peaks[1].value, -2, 1e-3);
    cr_assert_eq(profile->interval_count, 2);
    cr_expect_float_eq(profile->intervals[1].upper, sqrt(4 + 0.196), 1e-3);
}

Test(profile, moves_another_change_point_to_its_best_peak)
{
    const Profile *profile = profile_of(
        "model { x ~ dnorm(1, 100); at ~ dunif(-3, 3); y ~ dnorm(abs(at), 1e4); z ~ dnorm(at * x, 25) }",
        "y <- 2\nz <- 2", (ProfileOptions){"x", .from = -1, .to = 1, .step = 0.25});
    for (size_t k = 0; k < profile->count; k++)
        cr_expect_float_eq(profile->points[k].loglik, profile->points[profile->count - 1 - k].loglik, 1e-4);
}

Test(profile, takes_a_discrete_parameter_counts_and_censoring)
{
    const Profile *profile = profile_of("model { k ~ dcat(rep(1, 3)); a ~ dexp(1); b ~ dexp(1); for (r in "
                                        "1:4) { n[r] ~ dpois(ifelse(r <= k, a, b)) }\n"
                                        "  rate ~ dexp(1); w[1] ~ dexp(rate); w[2] ~ dexp(rate) C(3, ) }",
                                        "n <- c(9, 11, 1, 1)\nw <- c(1, NA)",
                                        (ProfileOptions){"k", .from = 1, .to = 3, .step = 1});
    cr_expect_eq(profile->peaks->value, 2);
    cr_expect_float_eq(profile->peaks->loglik, 20 * log(10) - 22 - log(362880.0 * 39916800) + log(0.25) - 1,
                       1e-5);
}

static void expect_refusal(const char *prior, const char *over, const char *random, const char *reason)
{
    const char *messages = NULL;
    TestModel text = {.model = CENTRED "mu ~ dnorm(0, 0.01); tau ~ dgamma(1, 1); s ~ dexp(1); v <- 1 / tau }",
                      .data = draw_pairs(2).csv,
                      .priors = {prior}};
    cr_expect_null(try_profile(text, (ProfileOptions){over, random, 4, 6, 1, .seed = 1}, &messages));
    expect_contains(messages, reason);
}

Test(profile, refuses_with_the_reason)
{
    expect_refusal("for (i in 1:30) { u[i] ~ dt(mu, s, 4) }", "mu", NULL, "u[1]: it has the distribution dt");
    expect_refusal("for (r in 1:60) { y[r] ~ dnorm(abs(u[id[r]]), tau) }", "mu", NULL,
                   "otherwise than linearly");
    expect_refusal("for (i in 1:30) { z[i] ~ dlogis(0, 1); u[i] <- mu + s * z[i] }", "mu", NULL,
                   "z[1]: it has the distribution dlogis");
    expect_refusal("s ~ dcat(c(1, 1))", "mu", NULL, "cannot maximise over s, which is discrete");
    expect_refusal(NULL, "u[2]", NULL, "is a random effect");
    expect_refusal(NULL, "v", NULL, "follows from other nodes");
    expect_refusal(NULL, "u", NULL, "has several elements");
    expect_refusal(NULL, "tau", "mu", "depends on a random effect");
}

Test(profile, prints_its_table_apart_from_its_conclusion)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "mean.bcp", "model { mu ~ dflat(); for (r in 1:12) { y[r] ~ dnorm(mu, 1) } }");
    Outcome outcome = desk_run(
        desk, 0, "profile mean.bcp --data data.csv --over mu --from -1 --to 2 --step 0.5 --format csv");
    cr_expect(g_str_has_prefix(outcome.out, "value,loglik\n-1,"));
    cr_expect_eq(count_lines(outcome.out), 8);
    expect_contains(outcome.err, "Maximum: mu = 1.9");
    expect_contains(outcome.err, "95% interval: 1.36 to 2.00 or more");
    desk_run(desk, 2, "profile mean.bcp --data data.csv --over mu");
    desk_run(desk, 2, "profile mean.bcp --data data.csv --over mu --from 1 --to 0 --step 1");
    desk_run(desk, 2, "profile mean.bcp --data data.csv --over mu --from 0 --to 1 --step 1e-9");
}
