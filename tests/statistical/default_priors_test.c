/* What the shipped models' priors and prior files promise. A seed fixes the draws of a prior, so two priors
 * that should be the same can be compared to many digits. */
#include "tests/support/golden.h"
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

enum { MEAN, SD, LOWER, MEDIAN, UPPER };

/* The paper's three come first. */
enum { PAPER_MODELS = 3 };
static const char *const models[] = {
    "broken_stick",        "bacon_watts",   "smooth_polynomial",
    "full_covariance",     "random_change", "many_outcomes --set 'y = cbind(y1, y2)'",
    "change_covariates",   "two_changes",   "estimated_width",
    "informative_dropout", "score_ceiling", "may_never_change",
    "hall_reduced",        "hall_full",
};

/* Columns for every model. Blank rows lie far from the others, and half are of a subject who has no outcome.
 */
static void write_visits(Desk *desk, const char *name, double time_unit, double origin, double score_unit,
                         int blanks)
{
    enum { ROWS = 60, VISITS = 5 };
    g_autoptr(GString) text = g_string_new("id,t,age,diagnosis,x,left,y,y1,y2\n");
    for (int row = 0; row < ROWS + blanks; row++) {
        int id = row < ROWS ? row / VISITS : row % 2 * ROWS;
        double t = origin + time_unit * (row < ROWS ? id + 2 * (row % VISITS) : 100 * (row % 3 - 1));
        g_string_append_printf(text, "%d,%.10g,%.10g,%.10g,%d,", id, t, t, origin + time_unit * (id + 10),
                               id);
        double y = score_unit * (30 - row % 7), y2 = score_unit * (20 + row % 4);
        g_string_append(text,
                        row < ROWS ? arena_printf(desk->arena, "0,%g,%g,%g\n", y, y, y2) : "NA,NA,NA,NA\n");
    }
    desk_write(desk, name, text->str);
}

static const char *summary_of(Desk *desk, const char *model, const char *options)
{
    return desk_run(desk, 0,
                    arena_printf(desk->arena, "fit %s %s --seed 1 --out run --overwrite --format csv", model,
                                 options))
        .out;
}

static const char *prior_of(Desk *desk, const char *model, const char *data, const char *options)
{
    return summary_of(
        desk, model,
        arena_printf(desk->arena, "--data %s --prior-only --chains 1 --iter 4000 %s", data, options));
}

/* The rows' names, quoted as csv_number wants them. */
static GStrv names_of(const char *summary)
{
    GStrv names = g_strsplit(strchr(summary, '\n') + 1, "\n", -1);
    for (char **name = names; *name; name++)
        (*name)[**name == '"' ? strcspn(*name + 1, "\"") + 2 : strcspn(*name, ",")] = '\0';
    return names;
}

static bool starts(const char *name, const char *prefix)
{
    return g_str_has_prefix(name + (*name == '"'), prefix);
}

static bool is_near(double got, double wanted)
{
    return fabs(got - wanted) <= 1e-6 * fabs(wanted);
}

static void expect_same(const char *what, const char *summary, const char *wanted)
{
    g_auto(GStrv) names = names_of(wanted);
    cr_expect_eq(count_lines(summary), count_lines(wanted), "%s", what);
    for (char **name = names; *name && **name; name++)
        for (size_t column = LOWER; column <= UPPER; column++)
            cr_expect(is_near(csv_number(summary, *name, column), csv_number(wanted, *name, column)),
                      "%s: %s", what, *name);
}

Test(default_priors, ignore_blank_rows)
{
    g_autoptr(Desk) desk = desk_new();
    write_visits(desk, "plain.csv", 1, 0, 1, 0);
    write_visits(desk, "padded.csv", 1, 0, 1, 6);
    for (size_t k = 0; k < G_N_ELEMENTS(models); k++)
        expect_same(models[k], prior_of(desk, models[k], "padded.csv", ""),
                    prior_of(desk, models[k], "plain.csv", ""));
    desk_write(desk, "plain.csv", "year,disasters\n1,4\n2,3\n3,1\n");
    desk_write(desk, "padded.csv", "year,disasters\n1,4\n2,3\n3,1\n90,NA\n");
    expect_same("coal_mining", prior_of(desk, "coal_mining", "padded.csv", ""),
                prior_of(desk, "coal_mining", "plain.csv", ""));
}

/* Each interval must stretch by whole powers of the two units. */
Test(default_priors, are_free_of_units_and_origins)
{
    const double days = 365.25, thousandths = 1000;
    g_autoptr(Desk) desk = desk_new();
    write_visits(desk, "years.csv", 1, 0, 1, 0);
    write_visits(desk, "days.csv", days, 730000, thousandths, 0);
    for (size_t k = 0; k < G_N_ELEMENTS(models); k++) {
        const char *before = prior_of(desk, models[k], "years.csv", ""),
                   *after = prior_of(desk, models[k], "days.csv", "");
        g_auto(GStrv) names = names_of(before);
        for (char **name = names; *name && **name; name++) {
            if (strcmp(models[k], "smooth_polynomial") == 0 && starts(*name, "level")) /* it is at t = 0 */
                continue;
            double width = csv_number(before, *name, UPPER) - csv_number(before, *name, LOWER),
                   stretched = csv_number(after, *name, UPPER) - csv_number(after, *name, LOWER);
            bool found = false;
            for (int time = -4; time <= 2; time++)
                for (int score = 0; score <= 2; score++)
                    found |= is_near(stretched, width * pow(days, time) * pow(thousandths, score));
            cr_expect(found, "%s: %s stretches by %g", models[k], *name, stretched / width);
        }
    }
}

Test(default_priors, give_way_to_a_variance_scenario_in_every_variance)
{
    const double firm_spread = 20.483 / 3.247; /* of the central 95% of an inverse gamma of shape 5 */
    g_autoptr(Desk) desk = desk_new();
    write_visits(desk, "visits.csv", 1, 0, 1, 0);
    for (size_t k = 0; k < G_N_ELEMENTS(models); k++) {
        const char *firm = prior_of(desk, models[k], "visits.csv", "--prior variances_firm");
        g_auto(GStrv) names = names_of(firm);
        size_t variances = 0;
        for (char **name = names; *name && **name; name++) {
            if (!starts(*name, "var."))
                continue;
            /* Five Monte Carlo errors. */
            cr_expect_float_eq(csv_number(firm, *name, UPPER) / csv_number(firm, *name, LOWER), firm_spread,
                               1, "%s: %s", models[k], *name);
            variances++;
        }
        cr_expect_geq(variances, 5, "%s", models[k]);
        desk_run(desk, 0,
                 arena_printf(desk->arena, "check %s --data visits.csv --prior variances_vague", models[k]));
    }
}

/* The log prior density of a node whose prior is fixed: a variance, or the matrix cov.slope[2, , ]. */
static double density_at(TestModel text, const char *name, const double *value, size_t count)
{
    const Graph *graph = test_model(text)->graph;
    const uint32_t node = test_node(graph, name);
    Arena *arena = test_arena();
    double *values = arena_copy(arena, graph->values, graph->slot_count, sizeof(double));
    for (size_t k = 0; k < count; k++)
        values[test_slot(
            graph, count == 1 ? name : arena_printf(arena, "cov.slope[2,%zu,%zu]", k % 2 + 1, k / 2 + 1))] =
            value[k];
    return node_log_density(&graph->table, node, values,
                            ARENA_NEW(arena, double, graph->table.scratch_length));
}

/* The slopes' priors are the ones that the scenarios reach through constants, so that either may come first.
 */
Test(default_priors, give_way_to_exactly_the_papers)
{
    const double matrix[] = {2, 0, 0, 1}, variance = 0.002;
    const double wishart = log(0.01 / 4 / M_PI) - 2.5 * log(2) - 0.1 * 1.5 / 2,
                 gamma = 0.001 * log(0.001) - lgamma(0.001) - 1.001 * log(variance) - 0.001 / variance;
    g_autoptr(Desk) desk = desk_new();
    write_visits(desk, "visits.csv", 1, 0, 1, 0);
    g_autofree char *apart = golden_read("models/priors/independent_slopes.bcp");
    for (size_t k = 0; k < 2 * PAPER_MODELS; k++) {
        g_autofree char *model = golden_read(arena_printf(desk->arena, "models/%s.bcp", models[k / 2])),
                        *scenario = golden_read(
                            arena_printf(desk->arena, "models/priors/scenario%zu.bcp", k % 2 + 1));
        TestModel text = {.model = model, .data = desk_read(desk, "visits.csv"), .priors = {scenario}};
        cr_expect_float_eq(density_at(text, "cov.slope[2,1,1]", matrix, 4), wishart, 1e-9);
        text.priors[k % 2] = apart;
        text.priors[1 - k % 2] = scenario;
        cr_expect_float_eq(density_at(text, "var.slope[2,1]", &variance, 1), gamma, 1e-9);
        desk_run(desk, 0,
                 arena_printf(desk->arena,
                              "check %s --data visits.csv --prior scenario%zu --prior independent_slopes "
                              "--prior correlated_level",
                              models[k / 2], k % 2 + 1));
    }
}

/* Broken sticks whose level is drawn at the time `start`, and is higher by `raised` where x is 1. */
static void simulate(Desk *desk, const char *design)
{
    desk_write(
        desk, "truth.bcp",
        "data {\n"
        "  visits <- 7; interval <- 3; first <- 0; last <- 4; start <- 0; raised <- 0\n"
        "  before <- -0.3; after <- -2; sd.before <- 0.15; change <- 12; sd.change <- 2; noise <- 1\n"
        "  for (r in 1:(150 * visits)) { id[r] <- ceiling(r / visits); x[r] <- id[r] > 75 }\n"
        "}\n"
        "model {\n"
        "  for (i in 1:150) {\n"
        "    entry[i] ~ dunif(first, last)\n"
        "    for (k in 1:2) {\n"
        "      a[i, k] ~ dnorm(25, sd = 2); b[i, k] ~ dnorm(before, sd = sd.before)\n"
        "      d[i, k] ~ dnorm(after, sd = 0.4); at[i, k] ~ dnorm(change, sd = sd.change)\n"
        "    }\n"
        "  }\n"
        "  for (r in 1:(150 * visits)) {\n"
        "    t[r] <- entry[id[r]] + interval * (r - 1 - visits * (id[r] - 1))\n"
        "    for (k in 1:2) {\n"
        "      z[r, k] ~ dnorm(a[id[r], k] + raised * x[r] + b[id[r], k] * (t[r] - start) +\n"
        "                      (d[id[r], k] - b[id[r], k]) * max(t[r] - at[id[r], k], 0), sd = noise)\n"
        "    }\n"
        "    y[r] <- z[r, 1]; y1[r] <- z[r, 1]; y2[r] <- z[r, 2]\n"
        "  }\n"
        "}\n");
    desk_run(desk, 0,
             arena_printf(desk->arena,
                          "simulate truth.bcp --observe id,t,x,y,y1,y2 --seed 1 --out visits.csv %s",
                          design));
}

#define SHORT_FIT "--data visits.csv --chains 2 --iter 2000 "

/* The bound on the sd keeps a vague or stuck fit from passing. */
static void expect_recovered(const char *summary, const char *name, double truth, double largest_sd)
{
    double mean = csv_number(summary, name, MEAN), sd = csv_number(summary, name, SD);
    cr_expect(fabs(mean - truth) < 3.5 * sd && sd < largest_sd,
              "%s is %g, but was estimated as %g with sd %g", name, truth, mean, sd);
}

Test(default_priors, allow_a_late_steep_decline_after_wide_entry_ages)
{
    g_autoptr(Desk) desk = desk_new();
    simulate(desk,
             "--set first=40 --set last=82 --set start=80 --set visits=5 --set interval=1 --set change=79 "
             "--set sd.change=1 --set before=0 --set sd.before=0.02 --set after=-4 --set noise=0.5");
    const char *summary = summary_of(desk, "random_change", SHORT_FIT);
    expect_recovered(summary, "slope[2]", -4, 0.3);
    expect_recovered(summary, "var.change", 1, 0.6);
}

Test(shipped_models, a_higher_curve_is_no_later_change)
{
    g_autoptr(Desk) desk = desk_new();
    simulate(desk, "--set raised=6 --set noise=2");
    const char *summary = summary_of(desk, "change_covariates", SHORT_FIT);
    expect_recovered(summary, "effect", 0, 0.6);
    expect_recovered(summary, "effect.level", 6, 0.8);
}

/* A level that is independent at the start is, at the change point, lower in those who change late. */
Test(shipped_models, a_level_may_go_with_the_slope_and_the_change_point)
{
    g_autoptr(Desk) desk = desk_new();
    simulate(desk, "--set before=-1 --set after=-3 --set sd.before=0.3 --set sd.change=3 --set noise=2");
    const double level_sd = sqrt(2 * 2 + 0.3 * 0.3 * (12 * 12 + 3 * 3) + 3 * 3),
                 with_slope = 12 * 0.3 / level_sd;
    const char *own = summary_of(desk, "random_change", SHORT_FIT);
    expect_recovered(own, "cor.level[1]", with_slope, 0.1);
    expect_recovered(own, "var.change", 9, 2.5);
    const char *freed = summary_of(desk, "broken_stick", SHORT_FIT "--prior correlated_level");
    expect_recovered(freed, "\"cor.level[2,1]\"", with_slope, 0.1);
    expect_recovered(freed, "var.change[2]", 9, 2.5);
}

Test(shipped_models, with_a_correlated_level_the_anchor_does_not_matter)
{
    g_autoptr(Desk) desk = desk_new();
    simulate(desk, "--set sd.before=0.3");
    const char *summary = summary_of(
        desk, "smooth_polynomial", SHORT_FIT "--prior 'width <- 0.1; anchor <- 25' --prior correlated_level");
    expect_recovered(summary, "change[1]", 12, 0.3);
    expect_recovered(summary, "\"var.slope[1,1]\"", 0.09, 0.02);
}

Test(shipped_models, share_changed_counts_to_the_last_outcome)
{
    g_autoptr(Desk) desk = desk_new();
    simulate(desk, "--set sd.change=0.5 --set after=-4 --set first=3");
    /* Half are not seen after t = 8, and a fifth of all never are. */
    const char *summary = summary_of(desk, "may_never_change",
                                     SHORT_FIT "--set 'y = ifelse(id > 120 | (id > 60 & t > 8), NA, y)'");
    cr_expect_float_eq(csv_number(summary, "share.changed", MEAN), 0.5, 0.02);
}

Test(shipped_models, full_covariance_has_the_broken_sticks_results)
{
    g_autoptr(Desk) desk = desk_new();
    write_visits(desk, "visits.csv", 1, 0, 1, 0);
    const char *own = "--monitor own.level,own.slope,own.change,mu",
               *full = prior_of(desk, "full_covariance", "visits.csv", "");
    g_auto(GStrv) names = names_of(prior_of(desk, "broken_stick", "visits.csv", ""));
    for (char **name = names; *name && **name; name++)
        expect_contains(full, arena_printf(desk->arena, "\n%s,", *name));
    cr_expect(is_near(csv_number(full, "cor.slope[2]", SD), csv_number(full, "\"cor.own[7,6]\"", SD)));
    cr_expect_eq(count_lines(prior_of(desk, "full_covariance", "visits.csv", own)),
                 count_lines(prior_of(desk, "broken_stick", "visits.csv", own)));
}
