/* Every shipped model, fitted with the default options to data that it made itself. */
#include "sample/forward.h"
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

enum { SUBJECTS = 120, VISITS = 8, YEARS = 112, MOST = 3, SEED = 1 };

/* A correct posterior leaves one truth this far out about once in 150,000, if it is normal. */
static const double MOST_SDS = 4.5;

typedef struct {
    const char *column, *node; /* the node's name has %u for the row */
} Simulated;

typedef struct {
    const char *model;
    const char *truths[MOST]; /* files in tests/data/library */
    Simulated outcomes[MOST];
    const char *key; /* it must be estimated with an sd under `key_sd`, so that vagueness cannot pass */
    double key_sd;
    const char *set;
    bool yearly;
} Case;

#define ONE .outcomes = {{"y", "y[%u]"}}
#define TWO .outcomes = {{"y1", "y1[%u]"}, {"y2", "y2[%u]"}}

static const Case cases[] = {
    {"broken_stick", {"two_outcomes", "two_outcome_blocks"}, TWO, "lag", 0.7},
    {"bacon_watts", {"two_outcomes", "two_outcome_blocks", "bacon_watts"}, TWO, "lag", 0.7},
    {"smooth_polynomial", {"two_outcomes", "two_outcome_blocks"}, TWO, "lag", 0.7},
    {"full_covariance", {"two_outcomes", "full_covariance"}, TWO, "cor.change", 0.15},
    {"many_outcomes",
     {"many_outcomes"},
     .outcomes = {{"y1", "y[%u,1]"}, {"y2", "y[%u,2]"}, {"y3", "y[%u,3]"}},
     "\"lag[1,3]\"",
     0.7,
     "y = cbind(y1, y2, y3)"},
    {"random_change", {"one_outcome"}, ONE, "change", 0.5},
    {"change_covariates", {"one_outcome", "change_covariates"}, ONE, "effect[2]", 0.8, "x = cbind(x1, x2)"},
    {"estimated_width", {"one_outcome", "estimated_width"}, ONE, "width", 1.5},
    {"score_ceiling", {"one_outcome", "score_ceiling"}, .outcomes = {{"y", "score[%u]"}}, "level", 0.7},
    {"informative_dropout",
     {"one_outcome", "informative_dropout"},
     .outcomes = {{"y", "y[%u]"}, {"left", "left[%u]"}},
     "leave.change",
     0.15},
    {"may_never_change", {"may_never_change"}, ONE, "share", 0.08},
    {"two_changes", {"two_changes"}, ONE, "gap", 0.6},
    {"hall_reduced", {"hall_reduced"}, ONE, "lead", 0.5},
    {"hall_full", {"hall_reduced", "hall_full"}, ONE, "lead", 0.7},
    {"coal_mining",
     {"coal_mining"},
     .outcomes = {{"disasters", "disasters[%u]"}},
     "ratio",
     0.1,
     .yearly = true},
};

static const Source *load(Arena *arena, const char *folder, const char *name)
{
    Diags *diags = arena_adopt(arena, diags_new(), (GDestroyNotify)diags_free);
    const Source *source = source_load(arena, arena_printf(arena, "%s/%s.bcp", folder, name), diags);
    cr_assert(source, "%s", diags_take_text(diags));
    return source;
}

/* Without `values`, the outcomes are stand-ins from which the model can scale the priors that it drops. */
static const char *table_text(Arena *arena, const Case *c, const Graph *graph, const double *values)
{
    GString *text = g_string_new(c->yearly ? "year" : "id,t,age,diagnosis,x1,x2");
    for (size_t k = 0; k < MOST && c->outcomes[k].column; k++)
        g_string_append_printf(text, ",%s", c->outcomes[k].column);
    Rng rng = rng_stream(SEED, STREAM_DATA, 0, 0);
    double entry = 0, diagnosis = 0;
    bool left = false;
    for (unsigned row = 0; row < (c->yearly ? YEARS : SUBJECTS * VISITS); row++) {
        unsigned id = row / VISITS + 1, visit = row % VISITS;
        if (visit == 0) {
            entry = 10 * rng_uniform(&rng);
            diagnosis = 65 + entry + 17 + 4 * rng_uniform(&rng);
            left = false;
        }
        if (left)
            continue;
        double t = entry + 3 * visit;
        if (c->yearly)
            g_string_append_printf(text, "\n%u", 1851 + row);
        else
            g_string_append_printf(text, "\n%u,%.3f,%.3f,%.3f,%u,%u", id, t, 65 + t, diagnosis, 8 + id % 9,
                                   id % 2);
        for (size_t k = 0; k < MOST && c->outcomes[k].column; k++) {
            double y = values ? values[test_slot(graph, arena_printf(arena, c->outcomes[k].node, row + 1))]
                              : row % 2;
            g_string_append_printf(text, ",%.10g", y);
            left |= values && y == 1 && strcmp(c->outcomes[k].column, "left") == 0;
        }
    }
    return arena_adopt(arena, g_string_free(g_string_append_c(text, '\n'), false), g_free);
}

static const Graph *generating_graph(Arena *arena, const Case *c)
{
    Source truths[MOST];
    ModelInputs inputs = {.model = load(arena, "models", c->model),
                          .data = source_from_text(arena, "design.csv", table_text(arena, c, NULL, NULL)),
                          .data_count = 1,
                          .sets = c->set ? source_from_text(arena, "--set", c->set) : NULL,
                          .set_count = c->set != NULL,
                          .prior_only = true};
    for (size_t k = 0; k < MOST && c->truths[k]; k++)
        truths[inputs.prior_count++] = *load(arena, "tests/data/library", c->truths[k]);
    inputs.priors = arena_copy(arena, truths, inputs.prior_count, sizeof *truths);
    Diags *diags = arena_adopt(arena, diags_new(), (GDestroyNotify)diags_free);
    Model *model = arena_adopt(arena, model_compile(&inputs, diags), (GDestroyNotify)model_free);
    cr_assert(model, "%s", diags_take_text(diags));
    return model->graph;
}

static const double *draw_everything(Arena *arena, const Graph *graph)
{
    Slot *slots = ARENA_NEW(arena, Slot, graph->slot_count);
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        slots[slot] = slot;
    double *values = arena_copy(arena, graph->values, graph->slot_count, sizeof(double));
    forward_run(forward_plan(arena, graph, (SlotList){slots, graph->slot_count}, SEED), 0, 1, values,
                ARENA_NEW(arena, double, graph->table.scratch_length));
    return values;
}

static void expect_recovery(const char *name, const char *summary, const Graph *graph, const double *truth)
{
    g_auto(GStrv) lines = g_strsplit(summary, "\n", -1);
    for (char **line = lines + 1; *line && **line; line++) {
        bool quoted = **line == '"';
        g_autofree char *node = g_strndup(*line + quoted, strcspn(*line + quoted, quoted ? "\"" : ","));
        if (g_str_has_prefix(node, "variance.scale")) /* a part of the prior, with no true value */
            continue;
        char *rest = *line + strlen(node) + (quoted ? 3 : 1);
        double mean = g_ascii_strtod(rest, &rest), sd = g_ascii_strtod(rest + 1, NULL);
        double value = truth[test_slot(graph, node)];
        cr_expect(fabs(mean - value) <= MOST_SDS * sd, "%s: %s is %g, but was estimated as %g with sd %g",
                  name, node, value, mean, sd);
    }
}

/* The first rows again, under an id that the fit has not seen. */
static void expect_prediction(Desk *desk, const Case *c)
{
    g_auto(GStrv) lines = g_strsplit(desk_read(desk, "visits.csv"), "\n", VISITS + 2);
    g_autoptr(GString) rows = g_string_new(lines[0]);
    for (unsigned k = 1; k <= VISITS && (c->yearly || g_str_has_prefix(lines[k], "1,")); k++)
        g_string_append_printf(rows, "\n%s%s", c->yearly ? "" : "new", lines[k]);
    desk_write(desk, "new.csv", rows->str);
    const char *tables = desk_run(desk, 0, "predict run --data new.csv").out;
    cr_expect(c->yearly || strstr(tables, "[new1"), "%s: %s", c->model, tables);
}

static void simulate_and_fit(const Case *c)
{
    g_autoptr(Desk) desk = desk_new();
    Arena *arena = desk->arena;
    const Graph *graph = generating_graph(arena, c);
    const double *truth = draw_everything(arena, graph);
    desk_write(desk, "visits.csv", table_text(arena, c, graph, truth));
    const char *set = c->set ? arena_printf(arena, "--set '%s'", c->set) : "";
    const char *summary =
        desk_run(
            desk, 0,
            arena_printf(arena, "fit %s --data visits.csv --seed 1 --out run --format csv %s", c->model, set))
            .out;
    expect_recovery(c->model, summary, graph, truth);
    cr_expect_lt(csv_number(summary, c->key, 1), c->key_sd, "%s: %s is too uncertain", c->model, c->key);
    expect_prediction(desk, c);
}

Test(library, every_model_converges_and_recovers_the_truth)
{
    g_autoptr(GDir) folder = g_dir_open("models", 0, NULL);
    size_t fitted = 0;
    for (const char *file = NULL; (file = g_dir_read_name(folder));) {
        if (!g_str_has_suffix(file, ".bcp"))
            continue;
        g_autofree char *name = g_strndup(file, strlen(file) - strlen(".bcp"));
        const Case *c = cases;
        while (c < cases + G_N_ELEMENTS(cases) && strcmp(c->model, name) != 0)
            c++;
        cr_assert(c < cases + G_N_ELEMENTS(cases), "%s has no case, and so no simulated data", file);
        simulate_and_fit(c);
        fitted++;
    }
    cr_expect_eq(fitted, G_N_ELEMENTS(cases));
}
