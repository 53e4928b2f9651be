#include "runtime/math/rng.h"
#include "tests/support/cohort.h"
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

#define NEW "new --id who --time age "

static const char *pick(Rng *rng, const char *const *choices)
{
    return choices[rng_below(rng, g_strv_length((char **)choices))];
}

#define PICK(...) pick(&rng, (const char *const[]){__VA_ARGS__, NULL})

Test(new, its_options_all_combine)
{
    g_autoptr(Desk) desk = desk_new();
    const char *data = cohort_csv(desk->arena, (CohortForm){0});
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    for (int k = 0; k < 40; k++) {
        const char *parts[] = {NEW,
                               PICK("--outcome memory", "--outcome 'log(memory + 9)' --family t",
                                    "--outcome memory --ceiling 40 --floor -9"),
                               PICK("", "--outcome grade --family grade=ordinal",
                                    "--outcome grade --family grade=binomial:12 --outcome speed"),
                               "--curve",
                               PICK("broken_stick", "bacon_watts", "smooth_polynomial", "line", "quadratic"),
                               "--correlate",
                               PICK("outcome", "paper", "all", "none"),
                               PICK("", "--covariates 'group * entry'"),
                               PICK("", "--on-level died"),
                               PICK("", "--on-slope group"),
                               PICK("", "--on-change group"),
                               PICK("", "--each-visit 'first_visit(who, age)'"),
                               PICK("", "--changes-if case"),
                               PICK("", "--align entry"),
                               PICK("", "--event 'end, died'", "--event 'end, died == 1' --entry entry"),
                               NULL};
        g_autofree char *words = g_strjoinv(" ", (char **)parts);
        const char *messages = NULL;
        Model *model =
            test_compile((TestModel){desk_run(desk, 0, words).out, data, .where = "entry < 67"}, &messages);
        cr_assert(model && !*messages, "%s\n%s", words, messages);
        cr_expect_lt(model_default_monitors(model).count, 300, "%s monitors a subject's nodes", words);
    }
}

Test(new, a_term_on_the_change_point_goes_on_the_rest_unless_they_are_given)
{
    g_autoptr(Desk) desk = desk_new();
    const char *text = desk_run(desk, 0, NEW "--outcome memory --on-change group --on-level died").out;
    const Graph *graph =
        test_model((TestModel){text, cohort_csv(desk->arena, (CohortForm){0}), .seed = 1})->graph;
    const char *const expected[][2] = {{"effect.level", "died"},
                                       {"effect.slope", "groupb"},
                                       {"effect.turn", "groupb"},
                                       {"effect.change", "groupb"}};
    for (size_t k = 0; k < G_N_ELEMENTS(expected); k++) {
        cr_expect_eq(graph_variable(graph, expected[k][0])->length, 1);
        cr_expect_str_eq(graph_variable(graph, expected[k][0])->labels[0][0], expected[k][1]);
    }
}

Test(new, a_subject_is_divided_by_their_survival_to_entry_with_the_change_points_integrated_out)
{
    g_autoptr(Desk) desk = desk_new();
    const char *text =
        desk_run(desk, 0, NEW "--outcome memory --outcome speed --event 'end, died' --entry entry").out;
    const Model *model = test_model((TestModel){text, cohort_csv(desk->arena, (CohortForm){0}), .seed = 1});
    const double *values = test_values(
        model, "list(event.level = 4.25, sd.event = 0.03, event.link = c(0.01, -0.02), sd.change = c(2, 3),\n"
               "cor.change = structure(c(1, 0.5, 0.5, 1), .Dim = c(2, 2)))");
    double entry = model->graph->values[test_slot(model->graph, "entry_[1]")];
    double variance = 0.03 * 0.03 + 0.02 * 0.02 + 0.06 * 0.06 - 2 * 0.5 * 0.02 * 0.06, scratch[1000];
    cr_expect_float_eq(
        node_log_density(&model->graph->table, test_node(model->graph, "entered[1]"), values, scratch),
        -log(gsl_cdf_lognormal_Q(entry, 4.25, sqrt(variance))), 1e-12);
}

Test(new, a_columns_name_stays_text_and_never_meets_a_node)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", cohort_csv(desk->arena, (CohortForm){0}));
    desk_replace(desk, "data.csv", "who,age,group,memory,speed,grade,case,entry",
                 "the <b>id,t,change,} # @k <i>,level,slope,turn,lag");
    desk_write(
        desk, "model.bcp",
        desk_run(desk, 0,
                 "new --id 'the <b>id' --time t --outcome '`} # @k <i>`' --outcome level --covariates change")
            .out);
    const char *said = desk_run(desk, 0, DESK_FIT "--out run --ess 100").out;
    expect_contains(said, "- } # @k <i> changes course at t 7");
    expect_contains(said, "With change b rather than a, level has a level");
    desk_run(desk, 0, "report run");
    cr_expect(!strstr(desk_read(desk, "report.html"), "<i>") &&
              !strstr(desk_read(desk, "report.html"), "<b>id"));
}

Test(new, options_that_make_no_model_are_refused)
{
    const char *const cases[][2] = {
        {"new --id who --time age", "at least one --outcome"},
        {NEW "--outcome y z", "belongs to no option"},
        {NEW "--outcome 'word list'", "back-quotes"},
        {NEW "--outcome y --outcome y", "given twice"},
        {NEW "--outcome y --family x=t", "no --outcome"},
        {NEW "--outcome y --family binomial", "binomial:N"},
        {NEW "--outcome y --ceiling 3 --floor 3", "below its ceiling"},
        {NEW "--outcome y --covariates 'a - 1'", "I(a - 1)"},
        {NEW "--outcome y --covariates a --each-visit a", "collinear"},
        {NEW "--outcome y --entry a", "needs --event"},
        {NEW "--outcome y --event end", "'TIME, EXPR'"},
        {"new --id who --time 'age - end' --outcome y --event 'end, died'", "uses the event's time"},
        {"new --id who --time 'age - end' --outcome y --event 'end - entry, died'", "uses the event's time"},
        {"new --id who --time 'age - end' --outcome y --align end", "count it twice"},
    };
    g_autoptr(Desk) desk = desk_new();
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        Outcome outcome = desk_run(desk, 2, cases[k][0]);
        expect_contains(outcome.err, cases[k][1]);
        cr_expect_str_empty(outcome.out);
    }
    desk_run(desk, 0, "new --id who --time 'age - entry' --outcome y --event 'end - entry, died'");
}

Test(new, a_score_outside_its_family_is_named_with_its_row)
{
    const char *const cases[][2] = {
        {"--outcome grade --family binomial:5", "grade["},
        {"--outcome memory --family ordinal", "data.csv:2: note: memory[1]"},
        {"--outcome memory --ceiling 20", "data.csv:2: note: memory[1]"},
        {"--outcome memory --event 'end, 2 * died'", "data.csv:10: note: died[9] is 1"},
        {"--outcome memory --event 'entry, died' --entry end", "data.csv:2: note: end[1]"}};
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", cohort_csv(desk->arena, (CohortForm){0}));
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        desk_write(desk, "model.bcp",
                   desk_run(desk, 0, arena_printf(desk->arena, NEW "%s", cases[k][0])).out);
        expect_contains(desk_run(desk, 1, "check model.bcp --data data.csv").err, cases[k][1]);
    }
}
