#include "report/page/cohort_plots.h"
#include "report/page/dag_layout.h"
#include "report/plot/scale.h"
#include "syntax/print.h"
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <expat.h>
#include <string.h>
#include <unistd.h>

#define HOSTILE_ID "<b>\"a\"&'b'"
#define HOSTILE_COLUMN "<i>&amp;\"y\\"

/* Eight subjects, whose lines bend down at times 3.5, 4, 4.5, ... with next to no noise. */
static const char *cohort_table(Arena *arena)
{
    g_autoptr(GString) text = g_string_new("who,day,age,dose,score,\"<i>&amp;\"\"y\\\"\n");
    for (int i = 0; i < 8; i++) {
        for (int day = 0; day <= 10; day++) {
            double score = 20 + i - 2 * fmax(day - 3.5 - i / 2.0, 0) + (day % 2 ? 0.02 : -0.02);
            g_string_append_printf(text, "%s,%d,%d,%d,%g,%s\n",
                                   i ? arena_printf(arena, "s%d", i) : "\"<b>\"\"a\"\"&'b'\"", day,
                                   60 + i + day, day * day % 7, score,
                                   i == 1 && day < 2 ? "NA" : arena_printf(arena, "%g", score));
        }
    }
    return arena_printf(arena, "%s", text->str);
}

static const char *cohort_model(Arena *arena, const char *outcome, const char *mean)
{
    return arena_printf(arena,
                        "hinge <- function(d) max(d, 0)\n"
                        "data { who.n <- factor(who) }\n"
                        "model { for (r in 1:length(day)) { `%s`[r] ~ dnorm(m[r], sd = 0.05); m[r] <- %s }\n"
                        "  for (i in 1:8) { a[i] ~ dnorm(a0, sd = 3); at[i] ~ dnorm(at0, sd = 1.5) }\n"
                        "  a0 ~ dnorm(20, sd = 10); at0 ~ dnorm(5, sd = 2); b ~ dnorm(0, sd = 5) }\n",
                        outcome, mean);
}

#define STICK "a[who.n[r]] + b * hinge(day[r] - at[who.n[r]])"

static Diags *diags_of(const Model *model)
{
    return arena_adopt(model->arena, diags_new(), (GDestroyNotify)diags_free);
}

static const Cohort *cohort_of(const char *mean, CohortOptions options)
{
    Arena *arena = arena_new();
    Model *model =
        test_model((TestModel){.model = cohort_model(arena, "score", mean), .data = cohort_table(arena)});
    arena_adopt(model->arena, arena, (GDestroyNotify)arena_free);
    return cohort_find(model->arena, model, &options, diags_of(model));
}

static const char *change_text(const Cohort *cohort)
{
    const TimeSeries *series = cohort->series->pdata[0];
    cr_assert_eq(series->changes->len, 1);
    return ast_expr_text(cohort->arena, g_array_index(series->changes, ChangePoint, 0).place);
}

Test(report, time_subject_and_change_point_are_found_from_the_model)
{
    const Cohort *cohort = cohort_of(STICK, (CohortOptions){0});
    cr_expect_str_eq(cohort->time_label, "day");
    cr_expect_str_eq(cohort->subject_label, "who");
    cr_expect_eq(cohort->ids->len, 8);
    cr_expect_eq(cohort_visits(cohort, cohort->series->pdata[0], HOSTILE_ID).count, 11);
    cr_expect_str_eq(change_text(cohort), "at[who.n[r]]");
    cr_expect_str_eq(
        change_text(cohort_of("a[who.n[r]] + b * tanh((age[r] - 65 - at0) / 2)", (CohortOptions){0})),
        "-(-65 - at0)");
}

Test(report, a_doubtful_time_is_asked_for)
{
    const char *mean = "a[who.n[r]] + b * day[r] + at0 * dose[r]";
    expect_contains(cohort_of(mean, (CohortOptions){0})->doubt, "(day or dose)");
    const Cohort *cohort = cohort_of(mean, (CohortOptions){.time = "day"});
    cr_expect_null(((const TimeSeries *)cohort->series->pdata[0])->curve,
                   "the dose is a function of the day");
    cr_expect_null(cohort_of(mean, (CohortOptions){.time = "month"}));
}

Test(report, a_wide_table_has_a_subject_in_each_row)
{
    Model *model = test_model((TestModel){
        .model = "model { for (i in 1:5) { for (j in 1:3) { y[i, j] ~ dnorm(a[i] + x[j], 1) }; a[i] ~ "
                 "dnorm(0, 1) } }",
        .data = "{\"x\": [8, 15, 22], \"y\": [[1, 2, 3], [4, 5, 6], [7, 8, 9], [1, 1, 1], [2, 2, 2]]}"});
    const Cohort *cohort = cohort_find(model->arena, model, &(CohortOptions){0}, diags_of(model));
    Visits visits = cohort_visits(cohort, cohort->series->pdata[0], "2");
    cr_assert_eq(visits.count, 3);
    cr_expect(visits.visits[1].time == 15 && visits.visits[1].value == 5);
}

static Desk *fitted_desk(const char *outcome, const char *options)
{
    Desk *desk = desk_new();
    desk_write(desk, "model.bcp", cohort_model(desk->arena, outcome, STICK));
    desk_write(desk, "data.csv", cohort_table(desk->arena));
    desk_run(desk, 0, arena_printf(desk->arena, DESK_FIT "--iter 500 --out run %s", options));
    return desk;
}

Test(report, curves_are_the_models_own_on_any_clock)
{
    g_autoptr(Desk) desk = fitted_desk("score", "--keep-columns age");
    Diags *diags = diags_new();
    Run *run = run_open(desk_path(desk, "run"), diags);
    for (int by_age = 0; by_age <= 1; by_age++) {
        Arena *arena = arena_new();
        const Fitted *fitted = fitted_new(arena, run, (Summarising){USUAL_LEVEL, 1, NULL}, diags);
        const Cohort *cohort =
            cohort_find(arena, fitted->model, &(CohortOptions){.time = by_age ? "age" : NULL}, diags);
        const Curves *curves =
            curves_compute(run, cohort, cohort_plots_choose(cohort, (const char *[]){"s4", NULL}), diags);
        cr_assert(curves, "%s", diags_take_text(diags));
        const Curve *own = &curves->series->shown[0];
        Bands means = curves_bands(arena, curves, own->means, USUAL_LEVEL);
        double start = by_age ? 64 : 0;
        for (size_t k = 0; k < own->means.count; k++)
            cr_expect_float_eq(means.mean[k], 24 - 2 * fmax(own->times[k] - start - 5.5, 0), 0.1);
        cr_expect_float_eq(*curves_bands(arena, curves, own->changes, USUAL_LEVEL).mean, start + 5.5, 0.05);
        /* The population's change point has the spread of at0, about 1.5 / sqrt(8), and not that of the
         * subjects' mean. */
        Bands typical = curves_bands(arena, curves, curves->series->typical.changes, USUAL_LEVEL);
        cr_expect_float_eq(*typical.mean, (by_age ? 63.5 : 0) + 5.23, 0.1);
        cr_expect_float_eq(*typical.high - *typical.low, 3.92 * 0.513, 0.25);
        arena_free(arena);
    }
    run_free(run);
    diags_free(diags);
}

/* The subjects' levels are u - v / 10, whose mean is 3.5 - 10.7. */
static Desk *desk_with_covariates(const char *location)
{
    Desk *desk = desk_new();
    g_autoptr(GString) table = g_string_new("who,day,u,v,y\n");
    for (int i = 0; i < 8; i++)
        for (int day = 0; day < 4; day++)
            g_string_append_printf(table, "s%d,%d,%d,%d,%g\n", i, day, i, 100 + 2 * i,
                                   i - (100 + 2 * i) / 10.0 + day);
    desk_write(desk, "data.csv", table->str);
    desk_write(desk, "model.bcp",
               arena_printf(desk->arena,
                            "data { n <- factor(who); x <- cbind(per(n, u), per(n, v)); across <- t(x)\n"
                            "  w <- c(1, -0.1); both <- 1:2; for (i in 1:8) { last[i] <- 2 * i; z[(2 * i - "
                            "1):(2 * i)] <- x[i, ] } }\n"
                            "model { for (r in 1:length(y)) { y[r] ~ dnorm(a[n[r]] + day[r], sd = 0.1) }\n"
                            "  for (i in 1:8) { a[i] ~ dnorm(a0 + %s, sd = 0.1) }; a0 ~ dnorm(0, 1) }\n",
                            location));
    desk_run(desk, 0, DESK_FIT "--iter 200 --out run");
    return desk;
}

Test(report, the_population_has_each_covariate_of_a_row_at_its_own_mean)
{
    const char *const locations[] = {"inprod(w, x[i, ])", "sum(w * x[i, 1:2])", "w %*% x[i, both]",
                                     "inprod(across[, i], w)"};
    for (size_t k = 0; k < G_N_ELEMENTS(locations); k++) {
        g_autoptr(Desk) desk = desk_with_covariates(locations[k]);
        Diags *diags = arena_adopt(desk->arena, diags_new(), (GDestroyNotify)diags_free);
        Run *run =
            arena_adopt(desk->arena, run_open(desk_path(desk, "run"), diags), (GDestroyNotify)run_free);
        const Fitted *fitted = fitted_new(desk->arena, run, (Summarising){USUAL_LEVEL, 1, NULL}, diags);
        const Cohort *cohort = cohort_find(desk->arena, fitted->model, &(CohortOptions){0}, diags);
        const Curves *curves = curves_compute(run, cohort, cohort_plots_choose(cohort, NULL), diags);
        cr_assert(curves, "%s", diags_take_text(diags));
        cr_assert_gt(curves->series->typical.means.count, 0);
        cr_expect_float_eq(
            *curves_bands(desk->arena, curves, curves->series->typical.means, USUAL_LEVEL).mean, -7.2, 0.02,
            "%s", locations[k]);
    }
}

Test(report, a_mean_that_cannot_be_averaged_has_no_population_curve_and_says_so)
{
    g_autoptr(Desk) desk = desk_with_covariates("sum(w * z[(last[i] - 1):last[i]])");
    desk_run(desk, 0, "report run --out page.html");
    expect_contains(desk_read(desk, "page.html"), "cannot be averaged over the subjects");
}

static void add_text(void *text, const char *part, int length)
{
    g_string_append_len(text, part, length);
}

/* What an XML parser reads in a file that must be well formed. */
static const char *text_of_svg(Desk *desk, const char *name)
{
    const char *svg = desk_read(desk, name);
    cr_assert(svg, "there is no %s", name);
    g_autoptr(GString) text = g_string_new(NULL);
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, text);
    XML_SetCharacterDataHandler(parser, add_text);
    cr_expect_eq(XML_Parse(parser, svg, (int)strlen(svg), 1), XML_STATUS_OK, "%s is malformed", name);
    XML_ParserFree(parser);
    cr_expect(!strstr(svg, "nan") && !strstr(svg, "inf "), "%s has a point that is not finite", name);
    return arena_printf(desk->arena, "%s", text->str);
}

Test(report, names_and_ids_stay_text)
{
    g_autoptr(Desk) desk = fitted_desk(HOSTILE_COLUMN, "--monitor at,b");
    desk_run(desk, 0, "report run --out page.html --figures figures");
    const char *html = desk_read(desk, "page.html");
    cr_expect(!strstr(html, "<b>") && !strstr(html, "<i>") && !strstr(html, "<script"));
    expect_contains(html, "<th>at[&lt;b&gt;&quot;a&quot;&amp;&apos;b&apos;]</th>");
    g_auto(GStrv) names = g_strsplit(desk_list(desk, "figures"), " ", -1);
    for (char **name = names; *name; name++)
        text_of_svg(desk, arena_printf(desk->arena, "figures/%s", *name));
    expect_contains(text_of_svg(desk, "figures/subjects-i-amp-y.svg"), "who " HOSTILE_ID);
    expect_contains(text_of_svg(desk, "figures/trajectories.svg"), HOSTILE_COLUMN);
    expect_contains(text_of_svg(desk, "figures/graph.svg"), "`" HOSTILE_COLUMN "`[r]");
    expect_contains(desk_run(desk, 0, "graph model.bcp --data data.csv").out,
                    "[label=\"`<i>&amp;amp;\\\"y\\\\`[r]\", style=filled");
}

Test(report, it_says_what_was_dropped_or_missing_and_how_to_fit_again)
{
    g_autoptr(Desk) desk = fitted_desk(HOSTILE_COLUMN, "--where 'day < 10 | age > 71'");
    desk_run(desk, 0, "report run");
    const char *html = desk_read(desk, "report.html");
    expect_contains(html, "kept 86 and dropped 2: rows 11, 22.");
    expect_contains(html, "84 observed, and 2 missing, in rows 12–13.");
    expect_contains(
        html, "bcpc fit model.bcp --data data.csv --seed 1 --iter 500 --out run --where &apos;day &lt; 10");
    expect_contains(desk_run(desk, 1, "report run").err, "report.html exists");
    expect_contains(desk_run(desk, 2, "report run --out data.csv").err, "ends in .html");
    expect_contains(desk_run(desk, 1, "report run --out a.html --id s9").err, "--id s9 is not a subject");
}

Test(report, the_command_of_a_run_that_the_clock_stopped_gives_its_draws)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run_out_of_time(desk, DESK_FIT "--warmup 10 --out a --iter=1e9 --thin 7 --overwrite", "a/draws.csv");
    desk_run(desk, 0, "report a");
    const char *promise = strstr(desk_read(desk, "report.html"), "gives the same draws"), *start = NULL;
    cr_assert(promise && (start = strstr(promise, "bcpc fit")));
    const char *draws = desk_read(desk, "a/draws.csv");
    start += strlen("bcpc ");
    desk_run(desk, 0, arena_printf(desk->arena, "%.*s", (int)strcspn(start, "<"), start));
    cr_expect(g_strcmp0(desk_read(desk, "a/draws.csv"), draws) == 0);
}

Test(report, a_prior_only_fit_gives_the_prior_and_its_predictions)
{
    g_autoptr(Desk) desk = fitted_desk("score", "--prior-only");
    const char *summary = desk_read(desk, "run/summary.csv");
    cr_expect_float_eq(csv_number(summary, "a0", 0), 20, 4 * 10 / sqrt(2000));
    cr_expect_float_eq(csv_number(summary, "at0", 1), 2, 4 * 2 / sqrt(4000));
    desk_run(desk, 0, "report run --figures figures");
    expect_contains(desk_read(desk, "report.html"), "It ignored the outcomes");
    expect_contains(text_of_svg(desk, "figures/predictive.svg"), "generated from the prior");
    expect_contains(text_of_svg(desk, "figures/population.svg"), "Prior mean");
}

Test(report, chromium_opens_it_with_no_message_and_no_request)
{
    g_autofree char *chromium = g_find_program_in_path("chromium");
    if (!chromium)
        cr_skip_test("there is no chromium on PATH");
    g_autoptr(Desk) desk = fitted_desk(HOSTILE_COLUMN, "");
    desk_run(desk, 0, DESK_FIT "--iter 500 --out other --prior 'b ~ dnorm(0, sd = 0.01)'");
    desk_run(desk, 0, "report run other --out page.html");
    /* The page's policy forbids every request, and Chromium logs each that it blocks, as it does a malformed
     * drawing. */
    desk_copy(desk, desk_path(desk, "page.html"), "faulty.html");
    desk_replace(desk, "faulty.html", "<nav>", "<img src=\"absent.png\"><nav>");
    desk->program = chromium;
    for (int faulty = 0; faulty <= 1; faulty++) {
        Outcome outcome = desk_run(
            desk, 0,
            arena_printf(
                desk->arena,
                "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
                "--disable-component-update "
                "--disable-sync %s --user-data-dir=profile --enable-logging=stderr --dump-dom 'file://%s'",
                geteuid() == 0 ? "--no-sandbox" : "", desk_path(desk, faulty ? "faulty.html" : "page.html")));
        cr_expect_eq(strstr(outcome.err, ":CONSOLE") != NULL, faulty, "%s", outcome.err);
        cr_expect(strstr(outcome.out, "who &lt;b&gt;\"a\"&amp;'b'</text>") &&
                  strstr(outcome.out, "elpd_loo"));
    }
}

Test(report, other_commands_draw_their_results)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "mean.bcp", "model { for (r in 1:12) { y[r] ~ dnorm(mu, 1) }; mu ~ dnorm(0, 0.1) }");
    desk_run(desk, 0, "profile mean.bcp --data data.csv --over mu --from 0 --to 4 --step 0.5 --figure a.svg");
    expect_contains(text_of_svg(desk, "a.svg"), "95% interval");
    desk_run(
        desk, 0,
        "study mean.bcp --observe y --fit mean.bcp --label '<m>' --replications 5 --seed 1 --figure b.svg");
    expect_contains(text_of_svg(desk, "b.svg"), "<m>");
    desk_run(desk, 0,
             "sensitivity mean.bcp --data data.csv --scenario 'mu ~ dnorm(9, 9 * (1 < 2))' --figure c.svg");
    expect_contains(text_of_svg(desk, "c.svg"), "1: mu ~ dnorm(9, 9 * (1 < 2))");
}

Test(report, ticks_are_distinct_and_leave_room_for_their_labels)
{
    const Extent extents[] = {{0, 1}, {-3e-9, 2e-9},   {1e9, 1e9 + 0.3}, {5, 5},
                              {0, 0}, {-1e308, 1e308}, {1851, 1962},     EXTENT_EMPTY};
    for (size_t k = 0; k < G_N_ELEMENTS(extents); k++) {
        Scale scale = scale_new(&(Axis){.extent = extents[k]}, 200, true);
        cr_expect_geq(scale.tick_count, 1, "extent %zu", k);
        for (size_t t = 1; t < scale.tick_count; t++) {
            cr_expect_str_neq(scale.labels[t], scale.labels[t - 1]);
            cr_expect_gt(200 *
                             (scale_share(&scale, scale.ticks[t]) - scale_share(&scale, scale.ticks[t - 1])),
                         scale.widest);
        }
    }
}

static void expect_tidy(const DagItem *plate)
{
    for (guint k = 0; k < plate->members->len; k++) {
        const DagItem *a = plate->members->pdata[k];
        cr_expect(a->x > plate->x && a->x + a->width < plate->x + plate->width && a->y > plate->y &&
                      a->y + a->height < plate->y + plate->height,
                  "%s leaves its plate", a->label);
        for (guint j = 0; j < k; j++) {
            const DagItem *b = plate->members->pdata[j];
            cr_expect(a->x > b->x + b->width || b->x > a->x + a->width || a->y > b->y + b->height ||
                          b->y > a->y + a->height,
                      "%s overlaps %s", a->label, b->label);
        }
        if (a->members)
            expect_tidy(a);
    }
}

Test(report, no_shipped_models_graph_has_overlaps)
{
    g_autoptr(GDir) folder = g_dir_open("models", 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename("models", name, NULL), *text = NULL;
        if (!g_file_get_contents(path, &text, NULL, NULL))
            continue;
        Model *model = test_model((TestModel){.model = text, .data_optional = true});
        Dag *dag = dag_new(model->arena, model, NULL, false);
        dag_lay_out(dag);
        cr_expect_gt(dag->arrows->len, 0);
        expect_tidy(&dag->page);
    }
}
