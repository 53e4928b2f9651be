/* What the verdict says of awkward posteriors, whose answers are known. */
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

enum { NOT_CONVERGED = 3 };

#define SCHOOLS                                                                                              \
    "for (j in 1:5) { y[j] ~ dnorm(a[j], 0.01); a[j] ~ dnorm(m, exp(-2 * l)) }; m ~ dnorm(0, 1e-4); "
#define SCHOOLS_DATA "y <- c(12, 3, -4, 9, 6)"

/* The verdict, and then the summary. */
static const char *fit(Desk *desk, int status, const char *model, const char *data, const char *options)
{
    desk_write(desk, "m.bcp", arena_printf(desk->arena, "model { %s }", model));
    desk_write(desk, "d.R", data);
    Outcome outcome =
        desk_run(desk, status,
                 arena_printf(desk->arena, "fit m.bcp --data d.R --seed 1 --threads 1 --out r --overwrite %s",
                              options));
    return arena_printf(desk->arena, "%s%s", outcome.out, outcome.err);
}

static void expect_mean(Desk *desk, const char *name, double expected)
{
    const char *summary = desk_read(desk, "r/summary.csv");
    double mean = csv_number(summary, name, 0);
    cr_expect_float_eq(mean, expected, 4 * csv_number(summary, name, 5), "%s is %g, not %g", name, mean,
                       expected);
}

static const char *numbers(Desk *desk, const char *name, int count, double (*value)(int))
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int k = 0; k < count; k++)
        g_string_append_printf(text, "%s%.17g", k > 0 ? ", " : "", value(k));
    return arena_printf(desk->arena, "%s <- c(%s)\n", name, text->str);
}

static double plateau(int k)
{
    return k >= 20 && k < 40 ? 30 : 10;
}

/* The data are symmetric, so each end of the plateau has half the mass. */
Test(convergence, gives_each_mode_its_place_and_share_in_the_report_too)
{
    g_autoptr(Desk) desk = desk_new();
    const char *said = fit(desk, 0,
                           "c ~ dunif(1, 60); for (j in 1:2) { l[j] ~ dgamma(1, 0.05) }\n"
                           "for (t in 1:60) { y[t] ~ dpois(l[1 + step(t - c)]) }",
                           numbers(desk, "y", 60, plateau), "--iter 20000");
    expect_mean(desk, "c", 30.5);
    const char *modes = "c: 50% near 20.*, 50% near 40.*";
    cr_expect(g_pattern_match_simple(arena_printf(desk->arena, "Converged*%s", modes), said), "%s", said);
    desk_run(desk, 0, "report r --out r.html");
    cr_expect(g_pattern_match_simple(arena_printf(desk->arena, "*%s", modes), desk_read(desk, "r.html")));
}

static double slope_data(int k)
{
    return 0.65 + (k % 2 ? 1 : -1);
}

/* The Bayes factor is N(mean; 0, 1e6 + 1 / 40) / N(mean; 0, 1 / 40). */
Test(convergence, weighs_an_indicator_beside_a_vague_prior)
{
    g_autoptr(Desk) desk = desk_new();
    double factor = exp(40 * 0.65 * 0.65 / 2) / sqrt(40e6);
    fit(desk, 0, "use ~ dbern(0.5); b ~ dnorm(0, 1e-6); for (i in 1:40) { y[i] ~ dnorm(use * b, 1) }",
        numbers(desk, "y", 40, slope_data), "");
    expect_mean(desk, "use", factor / (1 + factor));
}

static double small_step(int k)
{
    return k < 10 ? 3 : 8;
}

/* With k = 20 the second rate has no data, and its prior puts half its mass below the least number. */
Test(convergence, weighs_an_empty_segment_under_a_vague_gamma)
{
    g_autoptr(Desk) desk = desk_new();
    double total = 0, mean = 0, a = 0.001;
    for (int k = 1; k <= 20; k++) {
        double before = 3 * MIN(k, 10) + 8 * MAX(k - 10, 0), after = 110 - before;
        double mass = exp(lgamma(a + before) - (a + before) * log(a + k) + lgamma(a + after) -
                          (a + after) * log(a + 20 - k));
        total += mass;
        mean += k * mass;
    }
    fit(desk, 0,
        "k ~ dcat(rep(1, 20)); for (j in 1:2) { l[j] ~ dgamma(0.001, 0.001) }\n"
        "for (t in 1:20) { y[t] ~ dpois(l[1 + step(t - k - 0.5)]) }",
        numbers(desk, "y", 20, small_step), "--iter 20000 --monitor k");
    expect_mean(desk, "k", mean / total);
}

/* Below l = 0 the likelihood is flat, and above 5 it is next to nothing. */
Test(convergence, a_variance_may_lie_below_rounding_where_its_effects_are_integrated_out)
{
    g_autoptr(Desk) desk = desk_new();
    fit(desk, 0, SCHOOLS "l ~ dunif(-120, 0)", SCHOOLS_DATA, "");
    expect_mean(desk, "l", -60);
}

Test(convergence, is_never_found_where_there_is_no_posterior_or_no_room_for_it)
{
    static const char *const cases[][3] = {
        {SCHOOLS "l ~ dflat()", SCHOOLS_DATA, "improper"},
        /* The data keep the chains far from the region that has all the mass. */
        {SCHOOLS "l ~ dflat()", "y <- c(120, 30, -400, 900, 60)", "l has a flat prior"},
        {"for (j in 1:9) { y[j] ~ dpois(exp(a[j])); a[j] ~ dnorm(3, exp(-2 * l)) }; l ~ dflat()",
         "y <- c(1, 5, 9, 20, 30, 50, 90, 200, 400)", "l has a flat prior"},
        {"c ~ dflat(); h ~ dnorm(0, 0.01); for (t in 1:6) { y[t] ~ dnorm(h * step(t - c), 1) }",
         "y <- c(0, 0, 0, 9, 9, 9)", "c has a flat prior"},
        {"b ~ dflat(); for (i in 1:3) { y[i] ~ dbern(ilogit(b)) }", "y <- c(1, 1, 1)", "improper"},
        {"a ~ dflat(); b ~ dflat(); for (i in 1:3) { y[i] ~ dnorm(a + b, 1) }", "y <- c(1, 2, 3)",
         "offset it exactly"},
        {SCHOOLS "l ~ dunif(-1000, 1000)", SCHOOLS_DATA, "nearly overflows"},
        {"for (j in 1:9) { y[j] ~ dpois(exp(a[j])); a[j] ~ dnorm(m, exp(-2 * l)) }; m ~ dnorm(0, 1); l ~ "
         "dunif(-100, 1)",
         "y <- c(4, 5, 6, 5, 4, 5, 6, 5, 5)", "lost in rounding"},
    };
    g_autoptr(Desk) desk = desk_new();
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *said = fit(desk, NOT_CONVERGED, cases[k][0], cases[k][1], "");
        expect_contains(said, "Not converged after 4 chains of 1000 iterations");
        expect_contains(said, cases[k][2]);
    }
}

Test(convergence, flat_priors_that_the_data_bound_are_no_fault)
{
    g_autoptr(Desk) desk = desk_new();
    fit(desk, 0, "m ~ dflat(); l ~ dflat(); for (j in 1:5) { y[j] ~ dnorm(m, exp(-2 * l)) }", SCHOOLS_DATA,
        "");
    expect_mean(desk, "m", 5.2);
    fit(desk, 0, "m ~ dflat(); for (j in 1:2) { y[j] ~ dt(m, 1, 1) }", "y <- c(1, 2)", "");
    fit(desk, 0, "p ~ dflat(); y ~ dbin(p, 4)", "y <- 0", "");
    expect_mean(desk, "p", 1.0 / 6);
}

static double wave(int k)
{
    return 30 * sin(k * k);
}

/* One at a time, the states barely move, though the precision mixes at once. */
Test(convergence, judges_unknowns_that_are_not_monitored)
{
    g_autoptr(Desk) desk = desk_new();
    const char *said =
        fit(desk, 0,
            "x[1] ~ dnorm(0, 1e-4); for (t in 2:200) { x[t] ~ dnorm(x[t - 1], 2500) }\n"
            "for (t in 1:200) { y[t] ~ dt(x[t], w, 9) }; w ~ dgamma(1, 1)",
            numbers(desk, "y", 200, wave), "--iter 1000 --monitor w --without blocks,collapse");
    cr_expect(g_str_has_prefix(said, "Not converged") && !strstr(said, "are not reached"), "%s", said);
    expect_contains(said, "not monitored, the chains differ on x[");
}

Test(convergence, many_unknowns_do_not_hold_up_the_verdict)
{
    g_autoptr(Desk) desk = desk_new();
    expect_contains(
        fit(desk, 0,
            "m ~ dnorm(0, 1e-4); for (t in 1:3000) { a[t] ~ dnorm(m, 0.01); y[t] ~ dnorm(a[t], 0.01) }",
            numbers(desk, "y", 3000, wave), ""),
        "Converged after 4 chains of 1000 iterations");
}

Test(convergence, shows_the_groups_of_chains_that_cannot_be_reconciled)
{
    g_autoptr(Desk) desk = desk_new();
    const char *said = fit(desk, NOT_CONVERGED, "m ~ dnorm(0, 0.1); y ~ dnorm(m^2 + m, 1e12)", "y <- 6", "");
    expect_contains(said, "cannot be reconciled");
    expect_contains(said, "m is -3 (-3 to -3) in chain");
    expect_contains(said, "; 2 (2 to 2) in chain");
}

Test(convergence, drops_a_mode_for_its_mass_and_not_its_fit)
{
    g_autoptr(Desk) desk = desk_new();
    const char *said =
        fit(desk, 0, "m ~ dnorm(0, 0.1); y ~ dnorm(m^2, 1e8); z ~ dnorm(m, 4)", "y <- 9; z <- 3", "");
    expect_contains(said, "dropped for negligible mass");
    expect_contains(said, "It had m near -3, not 3.");
    expect_contains(desk_run(desk, 0, "resume r --iter 2000").out, "dropped for negligible mass");

    /* Given the effects, z = 1 fits far better. */
    fit(desk, 0,
        "z ~ dbern(0.5); m ~ dnorm(0, 1); for (i in 1:200) { u[i] ~ dnorm(0, ifelse(z, 1e-4, 1))\n"
        "y[i] ~ dnorm(m + u[i], ifelse(z, 100, 0.002)) }",
        numbers(desk, "y", 200, wave), "--without jumps");
    cr_expect_eq(csv_number(desk_read(desk, "r/summary.csv"), "z", 0), 0);
}

static double two_heaps(int k)
{
    return (k % 3 ? 4 : -4) + sin(k * k);
}

#define MIXTURE "for (i in 1:60) { z[i] ~ dbern(p); y[i] ~ dnorm(m[1 + z[i]], 1) }; p ~ dbeta(1, 1); "

Test(convergence, says_when_only_labels_differ)
{
    g_autoptr(Desk) desk = desk_new();
    const char *data = numbers(desk, "y", 60, two_heaps),
               *free = MIXTURE "for (k in 1:2) { m[k] ~ dnorm(0, 0.01) }";
    const char *said = fit(desk, NOT_CONVERGED, free, data, "");
    expect_contains(said, "after 4 chains of 1000 iterations");
    expect_contains(said, "Only the labels differ");
    expect_contains(fit(desk, 0, free, data, "--monitor deviance"), "Only the labels differ");
    expect_contains(fit(desk, 0, MIXTURE "m <- sort(u); for (k in 1:2) { u[k] ~ dnorm(0, 0.01) }", data, ""),
                    "since the model sorts them");
    expect_contains(
        fit(desk, NOT_CONVERGED,
            "l ~ dnorm(0, 0.1); for (i in 1:60) { f[i] ~ dnorm(0, 1); y[i] ~ dnorm(l * f[i], 4) }", data,
            "--monitor l,f"),
        "Only signs differ");
}

Test(convergence, a_discrete_node_that_never_moves_is_certain_if_every_value_was_weighed)
{
    g_autoptr(Desk) desk = desk_new();
    fit(desk, 0,
        "k ~ dcat(rep(1, 60)); for (t in 1:60) { y[t] ~ dnorm(ifelse(t <= k, 10, 30), ifelse(t <= 40, 1, "
        "1e-6)) }",
        numbers(desk, "y", 60, plateau), "");
    cr_expect_eq(csv_number(desk_read(desk, "r/summary.csv"), "k", 0), 20);
}

/* This joint model has a false mode, in which the event comes sooner the later the change. Its mass is about
 * exp(-48), which is too much for the first weighing to rule out, and this seed starts a chain in it. */
Test(convergence, a_false_mode_among_hundreds_of_subjects_is_weighed_and_left)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", desk_run(desk, 0, "models pbcseq.csv").out);
    desk_write(
        desk, "model.bcp",
        desk_run(
            desk, 0,
            "new --id id --time 'day / 365.25' --outcome 'log(bili)' --event 'futime / 365.25, status == 2'")
            .out);
    desk_run(desk, 0, DESK_FIT "--out run --warmup 200 --iter 50");
    const char *chains = desk_run(desk, 0, "summary run --by-chain --monitor event.link --format csv").out;
    for (int chain = 1; chain <= 4; chain++)
        cr_expect_gt(csv_number(chains, arena_printf(desk->arena, "event.link,%d", chain), 0), 0.1, "%s",
                     chains);
}
