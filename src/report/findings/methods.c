#include "report/findings/findings.h"

#include "diag/text.h"
#include "explain/words.h"
#include "plan/plan.h"
#include "report/longitudinal/follow_up.h"
#include "report/longitudinal/naming.h"
#include "sample/columns.h"
#include "syntax/print.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_PRIORS_EACH = 12 };

typedef struct {
    Arena *arena;
    const Findings *findings;
    const Model *model;
    GString *text;
} Author;

static void add_once(GPtrArray *list, const char *item)
{
    if (!g_ptr_array_find_with_equal_func(list, item, g_str_equal, NULL))
        g_ptr_array_add(list, (char *)item);
}

static const char *family_of(const Dist *dist)
{
    static const char *const words[][2] = {{"dnorm", "normal"},
                                           {"dt", "Student's t"},
                                           {"dbin", "binomial"},
                                           {"dbern", "Bernoulli"},
                                           {"dcat", "categorical"},
                                           {"dpois", "Poisson"},
                                           {"dlnorm", "lognormal"},
                                           {"dmnorm", "multivariate normal"},
                                           {"dmnorm.vcov", "multivariate normal"},
                                           {"dloglik", "a term in the log likelihood"}};
    for (size_t k = 0; k < G_N_ELEMENTS(words); k++)
        if (g_str_equal(words[k][0], dist->name))
            return words[k][1];
    return dist->name;
}

static void write_data(const Author *a)
{
    const Cohort *cohort = a->findings->cohort;
    const Graph *graph = cohort->graph;
    GPtrArray *parts = arena_pointers(a->arena);
    for (const Variable *variable = graph->variables; variable < graph->variables + graph->variable_count;
         variable++) {
        const Dist *dist = NULL;
        uint32_t observed = 0, censored = 0;
        for (Slot slot = variable->first; slot < variable->first + variable->length; slot++) {
            dist = graph->slot_kind[slot] == SLOT_OBSERVED ? graph_slot_shape(graph, slot)->dist : dist;
            observed += graph->slot_kind[slot] == SLOT_OBSERVED;
            censored += graph->slot_kind[slot] == SLOT_UNKNOWN &&
                        graph_slot_shape(graph, slot)->bounds == BOUNDS_CENSORED;
        }
        const TimeSeries *series = cohort_series_of(cohort, variable->name);
        bool is_linked = series && series->scale && !g_str_equal(series->scale, "uncapped");
        if (dist && !dist->observable)
            g_ptr_array_add(
                parts, arena_printf(a->arena, "%s (%s%s; %u values%s)",
                                    !dist->draw ? variable->name
                                    : series    ? series->label
                                                : naming_by_text(a->arena, a->model, variable->name),
                                    family_of(dist),
                                    is_linked ? arena_printf(a->arena, ", on a %s scale", series->scale) : "",
                                    observed + censored,
                                    censored ? arena_printf(a->arena, ", of which %u were censored", censored)
                                             : ""));
    }
    g_string_append_printf(a->text, "We fitted a Bayesian change point model to %s",
                           text_list(a->arena, parts, "and"));
    if (cohort->subject_label)
        g_string_append_printf(a->text, ", from %u subjects", cohort->ids->len);
    for (size_t k = 0; k < a->model->dataset_count; k++)
        if (a->model->selections[k].condition && a->model->selections[k].dataset == a->model->table)
            g_string_append_printf(a->text, ", in the rows where %s", a->model->selections[k].condition);
    g_string_append_printf(a->text, ". Time was %s.", cohort->time_label);
}

static void write_curve(const Author *a, const TimeSeries *series)
{
    const AstExpr *place = series_change(series, 0)->place;
    bool own = series_has_counter(series, follow_up_change(a->arena, series, 0, false));
    bool is_smooth =
        ast_find_call(series->curve, "tanh", 1) ||
        (place->kind == AST_BINARY && place->op == AST_DIVIDE && ast_is_number(place->args[1], 2));
    g_string_append_printf(a->text, " The mean of %s changed course %s at %s %s%s%s.", series->label,
                           is_smooth ? "smoothly" : "abruptly",
                           series->changes->len > 1
                               ? arena_printf(a->arena, "%u change points", series->changes->len)
                               : "a change point",
                           own ? "of each subject's own" : "common to all",
                           series_change(series, 0)->origin
                               ? arena_printf(a->arena, ", measured as %s", series_change(series, 0)->label)
                               : "",
                           series->gate ? arena_printf(a->arena, ", only where %s held",
                                                       naming_by_text(a->arena, a->model, series->gate->name))
                                        : "");
}

static void write_covariates(const Author *a)
{
    static const char *const places[] = {"level", "first slope", "second slope", "change point"};
    GPtrArray *parts = arena_pointers(a->arena);
    for (FindingKind kind = FINDING_EFFECT_LEVEL; kind <= FINDING_EFFECT_CHANGE; kind++) {
        GPtrArray *terms = arena_pointers(a->arena);
        for (guint k = 0; k < a->findings->rows->len; k++)
            if (g_array_index(a->findings->rows, Finding, k).kind == kind)
                add_once(terms, g_array_index(a->findings->rows, Finding, k).covariate->term);
        if (terms->len > 0)
            g_ptr_array_add(parts, arena_printf(a->arena, "the %s on %s", places[kind - FINDING_EFFECT_LEVEL],
                                                text_list(a->arena, terms, "and")));
    }
    g_ptr_array_add(parts, NULL);
    g_autofree char *list = g_strjoinv("; ", (char **)parts->pdata);
    if (*list)
        g_string_append_printf(a->text, " These depended on covariates: %s.", list);
}

/* With its numbers, if the data fix them all. */
static const char *fixed_prior(const Author *a, uint32_t node)
{
    const Graph *graph = a->model->graph;
    const Shape *shape = node_shape(&graph->table, node);
    const Dist *dist = shape->dist;
    bool plain = shape_has_fixed_prior(shape);
    for (size_t k = 0; k < dist->param_count; k++)
        plain &= dist->params[k].rank == RANK_SCALAR;
    if (!plain)
        return NULL;
    const double *roots = node_roots(&graph->table, node, graph->values,
                                     ARENA_NEW(a->arena, double, graph->table.scratch_length));
    GString *text = text_new(a->arena, dist->name);
    for (size_t k = 0; k < dist->param_count; k++) {
        bool is_precision = g_str_equal(dist->params[k].name, "tau");
        double x = roots[shape->value_count + k];
        g_string_append_printf(text, "%s%s = %.4g", k ? ", " : "(",
                               is_precision ? "sd" : dist->params[k].name, is_precision ? 1 / sqrt(x) : x);
    }
    g_string_append(text, dist->param_count ? ")" : "()");
    for (uint32_t k = 0; shape->bounds == BOUNDS_TRUNCATED && k < 2; k++)
        if (isfinite(roots[shape_bounds_root(shape) + k]))
            g_string_append_printf(text, " %s %.4g", k ? "below" : "above",
                                   roots[shape_bounds_root(shape) + k]);
    return text->str;
}

static void write_distributions(const Author *a)
{
    const Graph *graph = a->model->graph;
    SlotList reported = model_default_monitors(a->model);
    g_autofree bool *is_reported = g_new0(bool, graph->variable_count);
    for (size_t k = 0; k < reported.count; k++)
        is_reported[graph_slot_variable(graph, reported.slots[k]) - graph->variables] = true;
    g_autofree uint32_t *listed = g_new0(uint32_t, graph->statement_count);
    GPtrArray *effects = arena_pointers(a->arena), *priors = arena_pointers(a->arena);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Shape *shape = node_shape(&graph->table, node);
        Slot slot = graph->table.nodes[node].slot;
        uint32_t statement = graph->table.nodes[node].statement,
                 variable = graph->statements[statement].variable;
        if (shape->kind != SHAPE_RANDOM || !graph->live[node] || graph->slot_kind[slot] != SLOT_UNKNOWN ||
            shape->bounds == BOUNDS_CENSORED || listed[statement]++ > MOST_PRIORS_EACH)
            continue;
        const char *prior =
            is_reported[variable] && listed[statement] <= MOST_PRIORS_EACH ? fixed_prior(a, node) : NULL;
        const char *name = shape->value_count == 1 ? *columns_names(a->arena, graph, (SlotList){&slot, 1})
                                                   : graph_node_name(graph, a->arena, node);
        add_once(is_reported[variable] ? priors : effects,
                 prior ? arena_printf(a->arena, "%s ~ %s", name, prior)
                       : ast_statement_text(a->arena, a->model->statement_trees[statement]));
    }
    for (int k = 0; k < 2; k++) {
        GPtrArray *list = k ? priors : effects;
        g_ptr_array_add(list, NULL);
        g_autofree char *text = g_strjoinv("; ", (char **)list->pdata);
        if (*text)
            g_string_append_printf(a->text, k ? " The priors were %s." : " The random effects were %s.",
                                   text);
    }
}

static bool write_sampler(const Author *a, Diags *diags)
{
    const Run *run = a->findings->run;
    const SamplerOptions *options = &run->options.sampler;
    const MoveList *plan = plan_choose(a->arena, a->model->graph, options->without, diags);
    if (!plan)
        return false;
    GPtrArray *methods = arena_pointers(a->arena);
    for (size_t k = 0; k < plan->count; k++)
        add_once(methods, words_method(a->arena, &plan->moves[k]));
    g_ptr_array_add(methods, NULL);
    g_autofree char *list = g_strjoinv("; ", (char **)methods->pdata);
    const char *version = json_string_value(json_object_get(run->manifest, "version")),
               *verdict = run->verdict ? run->verdict : "The run was cut short.";
    g_string_append_printf(
        a->text,
        " The posterior was sampled by Markov chain Monte Carlo in bcpc %s (%s), with %u chains of %" PRIu64
        " iterations after a warm-up of %" PRIu64 ", from the seed %" PRIu64
        ". Convergence was judged by rank-normalised split R-hat and by bulk and tail effective sample size "
        "(ESS). %.*s",
        version ? version : BCPC_VERSION, list, options->chains, run->iterations, options->warmup,
        options->seed, (int)strcspn(verdict, "\n"), verdict);
    g_string_append_printf(a->text, " Estimates are posterior means, with central %g%% intervals.",
                           100 * a->findings->level);
    return true;
}

const char *findings_methods(const Findings *findings, const Model *model, Diags *diags)
{
    const Cohort *cohort = findings->cohort;
    Author a = {cohort->arena, findings, model, text_new(cohort->arena, NULL)};
    write_data(&a);
    for (guint k = 0; k < cohort->series->len; k++) {
        const TimeSeries *series = cohort->series->pdata[k];
        if (series->changes->len > 0 && series->curve)
            write_curve(&a, series);
    }
    write_covariates(&a);
    write_distributions(&a);
    return write_sampler(&a, diags) ? a.text->str : NULL;
}
