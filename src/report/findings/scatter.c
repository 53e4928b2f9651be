/* How the subjects' change points scatter.
 *
 * Where they are plainly normal, that follows from their covariance, and agrees with the model's own nodes.
 * Anywhere else it is read from each stored draw of the subjects, under Rubin's Bayesian bootstrap, which
 * widens a statement about these subjects into one about their population. */
#include "report/findings/survey.h"

#include "algebra/affine.h"
#include "report/longitudinal/follow_up.h"
#include "report/plot/sorted.h"

enum { MOST_ROWS = 2000, LEAST_ROWS = 400, MOST_READ = 20000000 /* numbers */ };

/* A change point that is a multiple of one normal effect, plus other things. */
typedef struct {
    const AstExpr *node; /* the whole of the random node that has the effect; NULL if there is none such */
    const AstExpr *slope, *covariance;
    double position;  /* in a vector; else 0 */
    bool is_plain;    /* those other things, and the effect's mean, are the same for all subjects */
    bool has_partner; /* they hold another of the subject's effects */
} Deviate;

typedef struct {
    const TimeSeries *series;
    uint32_t change;
    const AstExpr *typical; /* NULL but for a first change */
    Deviate deviate;
    const FollowUp *follow_ups;
    guint source; /* of each subject's change, and then their gate */
} Spread;

typedef struct {
    Finding finding;
    const Spread *own, *other;
} Tally;

struct Scatter {
    Survey *survey;
    GArray *tallies;
};

static GPtrArray *own_effects(const Cohort *cohort, const TimeSeries *series, const AstExpr *expr)
{
    GPtrArray *found = ast_references(cohort->arena, expr);
    for (guint k = found->len; k-- > 0;) {
        const AstExpr *reference = found->pdata[k];
        if (!series_has_counter(series, reference) ||
            !graph_varies(cohort->graph, graph_variable(cohort->graph, reference->name)))
            g_ptr_array_remove_index(found, k);
    }
    return found;
}

static const AstExpr *covariance_from(Arena *arena, const AstExpr *call, const AstExpr *spread)
{
    const char *label = call->args[1]->label ? call->args[1]->label : "tau";
    if (g_str_equal(label, "sd"))
        return rewrite_binary(arena, AST_POWER, spread, rewrite_number(arena, 2));
    if (!g_str_equal(label, "tau") || g_str_equal(call->name, "dmnorm.vcov"))
        return spread;
    return g_str_equal(call->name, "dnorm")
               ? rewrite_binary(arena, AST_DIVIDE, rewrite_number(arena, 1), spread)
               : rewrite_call(arena, "inverse", spread);
}

static Deviate find_deviate(Survey *survey, const TimeSeries *series, const AstExpr *place)
{
    const Cohort *cohort = survey->findings->cohort;
    Arena *arena = survey->arena;
    const GPtrArray *effects = own_effects(cohort, series, place);
    const AstExpr *effect = effects->len == 1 ? effects->pdata[0] : NULL;
    const AstExpr *location = effect ? typical_location(cohort->outline, effect) : NULL;
    const Clause *definer = location ? outline_definer(cohort->outline, effect) : NULL;
    if (!definer || !g_strv_contains((const char *[]){"dnorm", "dmnorm", "dmnorm.vcov", NULL},
                                     definer->statement->value->name))
        return (Deviate){0};
    Deviate deviate = {effect, affine_tree_slope(arena, place, effect),
                       .has_partner = own_effects(cohort, series, location)->len > 0};
    for (uint32_t d = 0; d < effect->arg_count; d++) {
        const AstExpr *slice = definer->statement->target->args[d];
        if (ast_is_slice(slice)) {
            deviate.position = ast_literal(effect->args[d]) + 1 -
                               (slice->kind == AST_BLANK ? 1 : ast_literal(slice->args[0]));
            deviate.node = rewrite_with_argument(arena, effect, d, slice);
        }
    }
    const AstExpr *call = definer->statement->value,
                  *spread = outline_apply(cohort->outline, definer, deviate.node, call->args[1]);
    deviate.is_plain = deviate.slope && spread && !isnan(deviate.position) &&
                       !series_has_counter(series, spread) &&
                       !series_has_counter(series, rewrite_one(arena, place, effect, location));
    if (deviate.is_plain)
        deviate.covariance = survey_define(survey, covariance_from(arena, call, spread));
    return deviate;
}

/* Series may call their counters by other names. */
static bool share_node(Arena *arena, const Spread *a, const Spread *b)
{
    return ast_same(series_at(arena, a->series, &(Visit){0}, a->deviate.node),
                    series_at(arena, b->series, &(Visit){0}, b->deviate.node));
}

static const AstExpr *covariance_of(Arena *arena, const Spread *own, const Spread *other)
{
    const Deviate *a = &own->deviate, *b = &other->deviate;
    if (!share_node(arena, own, other))
        return rewrite_number(arena, 0);
    const AstExpr *cell = a->position > 0 ? REWRITE_APPLY(arena, AST_INDEX, a->covariance->name,
                                                          rewrite_number(arena, a->position),
                                                          rewrite_number(arena, b->position))
                                          : a->covariance;
    return rewrite_binary(arena, AST_MULTIPLY, rewrite_binary(arena, AST_MULTIPLY, a->slope, b->slope), cell);
}

static void add_tally(Scatter *scatter, FindingKind kind, const Spread *own, const Spread *other)
{
    g_array_append_vals(
        scatter->tallies,
        &(Tally){
            {kind, own->series, other ? other->series : NULL, own->change, .covariate = NULL}, own, other},
        1);
}

static guint define_subjects(Survey *survey, const Spread *spread, const AstExpr *place)
{
    Arena *work = arena_new();
    guint count = survey->findings->cohort->ids->len;
    const TimeSeries *series = spread->series;
    const AstExpr **items = ARENA_NEW(work, const AstExpr *, 2 * (size_t)count),
                  *zero = rewrite_number(work, 0), *one = rewrite_number(work, 1);
    for (guint k = 0; k < count; k++) {
        const Visit *row = spread->follow_ups[k].row;
        items[k] = row ? series_at(work, series, row, place) : zero;
        items[count + k] = !row ? zero : series->gate ? series_at(work, series, row, series->gate) : one;
    }
    survey_define(survey, rewrite_apply(work, AST_CALL, "c", items, 2 * count));
    arena_free(work);
    return survey->sources->len - 1;
}

static const Spread *ask_spread(Scatter *scatter, const TimeSeries *series, uint32_t change,
                                const AstExpr *typical)
{
    Survey *survey = scatter->survey;
    Arena *arena = survey->arena;
    const AstExpr *place = follow_up_change(arena, series, change, false);
    if (!survey->findings->cohort->subject_label ||
        own_effects(survey->findings->cohort, series, place)->len == 0)
        return NULL;
    Spread *spread = ARENA_NEW(arena, Spread, 1);
    *spread = (Spread){series,
                       change,
                       typical,
                       find_deviate(survey, series, place),
                       follow_up_find(survey->findings->cohort, series),
                       0};
    spread->source = define_subjects(survey, spread, place);
    if (spread->deviate.is_plain)
        survey_ask(survey, (Finding){FINDING_SPREAD, series, .change = change},
                   rewrite_call(arena, "sqrt", covariance_of(arena, spread, spread)), -1);
    else
        add_tally(scatter, FINDING_SPREAD, spread, NULL);
    add_tally(scatter, FINDING_SHARE_OUTSIDE, spread, NULL);
    return spread;
}

static void ask_pair(Scatter *scatter, const Spread *a, const Spread *b)
{
    Survey *survey = scatter->survey;
    Arena *arena = survey->arena;
    if (!g_str_equal(series_change(a->series, 0)->label, series_change(b->series, 0)->label) ||
        ast_same(series_change(a->series, 0)->place, series_change(b->series, 0)->place))
        return;
    /* A correlation that the model takes to be 0 is no finding. */
    bool independent = a->deviate.node && b->deviate.node && !a->deviate.has_partner &&
                       !b->deviate.has_partner && !share_node(arena, a, b);
    if (!a->deviate.is_plain || !b->deviate.is_plain) {
        add_tally(scatter, FINDING_SHARE_FIRST, a, b);
        if (!independent)
            add_tally(scatter, FINDING_CORRELATION, a, b);
        return;
    }
    const AstExpr *own = covariance_of(arena, a, a), *other = covariance_of(arena, b, b),
                  *both = covariance_of(arena, a, b);
    const AstExpr *apart = rewrite_binary(arena, AST_SUBTRACT, rewrite_binary(arena, AST_ADD, own, other),
                                          rewrite_binary(arena, AST_ADD, both, both));
    const AstExpr *lead = rewrite_binary(arena, AST_SUBTRACT, b->typical, a->typical);
    survey_ask(survey, (Finding){FINDING_SHARE_FIRST, a->series, .other = b->series},
               rewrite_call(arena, "phi",
                            rewrite_binary(arena, AST_DIVIDE, lead, rewrite_call(arena, "sqrt", apart))),
               -1);
    if (!independent)
        survey_ask(
            survey, (Finding){FINDING_CORRELATION, a->series, .other = b->series},
            rewrite_binary(arena, AST_DIVIDE, both,
                           rewrite_call(arena, "sqrt", rewrite_binary(arena, AST_MULTIPLY, own, other))),
            -1);
}

Scatter *scatter_ask(Survey *survey, const AstExpr *const *changes)
{
    const GPtrArray *all = survey->findings->cohort->series;
    Scatter *scatter = arena_copy(survey->arena, &(Scatter){survey, arena_list(survey->arena, sizeof(Tally))},
                                  1, sizeof *scatter);
    const Spread **firsts = ARENA_NEW(survey->arena, const Spread *, all->len);
    for (guint s = 0; s < all->len; s++) {
        const TimeSeries *series = all->pdata[s];
        firsts[s] = changes[s] ? ask_spread(scatter, series, 0, changes[s]) : NULL;
        for (uint32_t k = 1; changes[s] && k < series->changes->len; k++)
            ask_spread(scatter, series, k, NULL);
        for (guint earlier = 0; firsts[s] && earlier < s; earlier++)
            if (firsts[earlier])
                ask_pair(scatter, firsts[earlier], firsts[s]);
    }
    return scatter;
}

/* `x` and `y` hold each subject's change, and then whether they have one. */
static double tally_of(const Tally *tally, const double *x, const double *y, const double *weights,
                       size_t count)
{
    double total = 0, hits = 0, means[2] = {0}, products[3] = {0};
    FindingKind kind = tally->finding.kind;
    for (size_t k = 0; k < count; k++) {
        if (x[count + k] == 0 || y[count + k] == 0)
            continue;
        const FollowUp *seen = &tally->own->follow_ups[k];
        double weight = kind == FINDING_SHARE_OUTSIDE ? 1 : weights[k], dx = x[k] - means[0],
               dy = y[k] - means[1];
        hits +=
            weight * (kind == FINDING_SHARE_OUTSIDE ? x[k] < seen->first || x[k] > seen->last : x[k] < y[k]);
        total += weight;
        means[0] += dx * weight / total;
        means[1] += dy * weight / total;
        products[0] += weight * dx * (x[k] - means[0]);
        products[1] += weight * dx * (y[k] - means[1]);
        products[2] += weight * dy * (y[k] - means[1]);
    }
    return kind == FINDING_SPREAD        ? sqrt(products[0] / total)
           : kind == FINDING_CORRELATION ? products[1] / sqrt(products[0] * products[2])
                                         : hits / total;
}

static void conclude(Findings *findings, Finding finding, Sorted draws)
{
    double below = (double)sorted_count_below(draws, 0) / (double)draws.count;
    finding.mean = sorted_mean(draws);
    finding.lower = sorted_quantile(draws, interval_end(findings->level, false));
    finding.upper = sorted_quantile(draws, interval_end(findings->level, true));
    finding.probability = finding.kind != FINDING_CORRELATION ? NAN : finding.mean < 0 ? below : 1 - below;
    g_array_append_val(findings->rows, finding);
}

static SlotList slots_of(const Scatter *scatter, const Model *model)
{
    GArray *slots = arena_list(model->arena, sizeof(Slot));
    for (guint t = 0; t < scatter->tallies->len; t++) {
        const Tally *tally = &g_array_index(scatter->tallies, Tally, t);
        const Variable *own = model->expressions[tally->own->source];
        for (Slot slot = own->first;
             tally->finding.kind == FINDING_SHARE_OUTSIDE && slot < own->first + own->length; slot++)
            g_array_append_val(slots, slot);
    }
    return (SlotList){(const Slot *)slots->data, slots->len};
}

bool scatter_measure(const Scatter *scatter, const Model *model, Diags *diags)
{
    Findings *findings = scatter->survey->findings;
    const Tally *tallies = (const Tally *)scatter->tallies->data;
    size_t width = scatter->tallies->len, count = findings->cohort->ids->len, rows = 0;
    RunReader *reader =
        width > 0 ? run_reader_new(findings->run, model, slots_of(scatter, model), diags) : NULL;
    if (!reader)
        return width == 0;
    run_reader_thin(reader, CLAMP(MOST_READ / (reader->sampled.count + 1), LEAST_ROWS, MOST_ROWS));
    double *draws = ARENA_NEW(model->arena, double, reader->count *width),
           *weights = ARENA_NEW(model->arena, double, count);
    Rng rng = rng_stream(findings->run->options.sampler.seed, STREAM_FORWARD, UINT64_MAX, 2);
    for (; run_reader_next(reader, diags); rows++) {
        for (size_t k = 0; k < count; k++)
            weights[k] = rng_exponential(&rng);
        for (const Tally *tally = tallies; tally < tallies + width; tally++)
            draws[rows * width + (size_t)(tally - tallies)] =
                tally_of(tally, reader->values + model->expressions[tally->own->source]->first,
                         reader->values +
                             model->expressions[(tally->other ? tally->other : tally->own)->source]->first,
                         weights, count);
    }
    for (size_t t = 0; t < width; t++)
        conclude(findings, tallies[t].finding, sorted_new(model->arena, draws + t, rows, width));
    return run_reader_free(reader);
}
