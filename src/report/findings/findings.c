#include "report/findings/survey.h"

#include "report/longitudinal/change_point.h"
#include "report/longitudinal/follow_up.h"
#include "store/derived.h"
#include "syntax/print.h"

#include <gsl/gsl_statistics.h>
#include <math.h>

/* In sds of time: the step of a central difference, which is exact for a parabola; and a time beyond all
 * bends. */
static const double STEP = 0.01, FAR = 1000;

/* In an outcome's sds, and in its size: less than this is rounding error. */
static const double NIL = 1e-7, ROUNDING = 1e-11;

const AstExpr *survey_define(Survey *survey, const AstExpr *expr)
{
    Arena *work = arena_new();
    const char *name = arena_printf(survey->arena, "finding %u", survey->sources->len);
    const char *text = arena_printf(survey->arena, "`%s` = %s", name, ast_expr_text(work, expr));
    arena_free(work);
    g_array_append_vals(survey->sources, source_from_text(survey->arena, "the findings", text), 1);
    return rewrite_name(survey->arena, name);
}

void survey_ask(Survey *survey, Finding finding, const AstExpr *expr, double nil)
{
    Question question = {finding, survey->sources->len, survey->sources->len + 1, nil};
    survey_define(survey, rewrite_binary(survey->arena, AST_GREATER, survey_define(survey, expr),
                                         rewrite_number(survey->arena, 0)));
    g_array_append_val(survey->asked, question);
}

/* One change of one series. */
typedef struct {
    Survey *survey;
    const Typical *typical;
    Finding finding;
    double time_sd, nil; /* the second is in the outcome's units */
} Corner;

/* A subject's curve about that change. The pieces are of series_any_time; the rest are defined names. */
typedef struct {
    const AstExpr *place, *change, *pieces[2], *slopes[2], *level;
} Sketch;

#define MINUS(a, b) rewrite_binary(arena, AST_SUBTRACT, a, b)
#define PLUS(a, b) rewrite_binary(arena, AST_ADD, a, b)
#define OVER(a, number) rewrite_binary(arena, AST_DIVIDE, a, rewrite_number(arena, number))

static const AstExpr *value_at(Arena *arena, const AstExpr *piece, const AstExpr *time, double later)
{
    return rewrite_one(arena, piece, series_any_time(arena), PLUS(time, rewrite_number(arena, later)));
}

/* A time at which the piece before or after the change holds. */
static const AstExpr *time_within(const Corner *corner, const AstExpr *place, int side, const char *term,
                                  bool high)
{
    Arena *arena = corner->survey->arena;
    const TimeSeries *series = corner->finding.series;
    int64_t next = (int64_t)corner->finding.change + (side ? 1 : -1);
    if (next < 0 || next >= series->changes->len)
        return PLUS(place, rewrite_number(arena, (side ? FAR : -FAR) * corner->time_sd));
    return OVER(PLUS(place, typical_expr(corner->typical, follow_up_change(arena, series, (guint)next, true),
                                         term, high)),
                2);
}

static Sketch sketch(const Corner *corner, const char *term, bool high)
{
    Survey *survey = corner->survey;
    Arena *arena = survey->arena;
    const TimeSeries *series = corner->finding.series;
    Sketch s;
    s.place = survey_define(
        survey, typical_expr(corner->typical, follow_up_change(arena, series, corner->finding.change, true),
                             term, high));
    s.change = series_change(series, 0)->origin
                   ? survey_define(
                         survey, typical_expr(corner->typical,
                                              follow_up_change(arena, series, corner->finding.change, false),
                                              term, high))
                   : s.place;
    const AstExpr *line = typical_expr(corner->typical, series->line, term, high);
    double step = STEP * corner->time_sd;
    for (int side = 0; side < 2; side++) {
        s.pieces[side] = change_points_piece(survey->findings->cohort, line,
                                             time_within(corner, s.place, side, term, high));
        s.slopes[side] = survey_define(survey, OVER(MINUS(value_at(arena, s.pieces[side], s.place, step),
                                                          value_at(arena, s.pieces[side], s.place, -step)),
                                                    2 * step));
    }
    s.level = value_at(arena, s.pieces[0], rewrite_number(arena, survey->findings->mean_time), 0);
    return s;
}

static void ask(const Corner *corner, FindingKind kind, const AstExpr *expr, double nil)
{
    Finding finding = corner->finding;
    finding.kind = kind;
    survey_ask(corner->survey, finding, expr, nil);
}

static void ask_effects(Corner corner, const Covariate *covariate)
{
    Arena *arena = corner.survey->arena;
    Sketch low = sketch(&corner, covariate->term, false), high = sketch(&corner, covariate->term, true);
    double units = covariate->units, nil = corner.nil / units;
    corner.finding.covariate = covariate;
    if (corner.finding.change == 0) {
        ask(&corner, FINDING_EFFECT_LEVEL, OVER(MINUS(high.level, low.level), units), nil);
        ask(&corner, FINDING_EFFECT_BEFORE, OVER(MINUS(high.slopes[0], low.slopes[0]), units),
            nil / corner.time_sd);
    }
    ask(&corner, FINDING_EFFECT_AFTER, OVER(MINUS(high.slopes[1], low.slopes[1]), units),
        nil / corner.time_sd);
    ask(&corner, FINDING_EFFECT_CHANGE, OVER(MINUS(high.change, low.change), units),
        NIL * corner.time_sd / units);
}

/* Returns the typical subject's change. */
static const AstExpr *ask_corner(const Corner *corner)
{
    Arena *arena = corner->survey->arena;
    Sketch s = sketch(corner, NULL, false);
    double sd = corner->time_sd, step = STEP * sd;
    const AstExpr *gap = MINUS(s.pieces[1], s.pieces[0]), *jump = value_at(arena, gap, s.place, 0);
    ask(corner, FINDING_CHANGE, s.change, -1);
    ask(corner, FINDING_SLOPE_BEFORE, s.slopes[0], -1);
    ask(corner, FINDING_SLOPE_AFTER, s.slopes[1], -1);
    ask(corner, FINDING_TURN, MINUS(s.slopes[1], s.slopes[0]), corner->nil / sd);
    ask(corner, FINDING_JUMP, jump, corner->nil);
    ask(corner, FINDING_CURVATURE,
        OVER(MINUS(PLUS(value_at(arena, gap, s.place, step), value_at(arena, gap, s.place, -step)),
                   PLUS(jump, jump)),
             step * step),
        corner->nil / (sd * step));
    g_autoptr(GHashTable) terms = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *all = corner->survey->findings->terms;
    for (guint k = 0; k < corner->typical->covariates->len; k++) {
        const Covariate *covariate = typical_covariate(corner->typical, k);
        if (covariate->is_origin || covariate->is_baseline || covariate->is_clock ||
            !(covariate->units > 0) || !g_hash_table_add(terms, (char *)covariate->term))
            continue;
        ask_effects(*corner, covariate);
        if (!g_ptr_array_find_with_equal_func(all, covariate->term, g_str_equal, NULL))
            g_ptr_array_add(all, (char *)covariate->term);
    }
    return s.change;
}

/* Returns its typical first change, or NULL if it has no findings. */
static const AstExpr *ask_series(Survey *survey, const TimeSeries *series)
{
    if (series->changes->len == 0 || series->visits->len == 0)
        return NULL;
    const Typical *typical = series->line ? typical_new(survey->findings->cohort, series, NULL) : NULL;
    if (!typical || typical->failed) {
        g_ptr_array_add(survey->findings->skipped, (void *)series);
        return NULL;
    }
    const Visit *visits = (const Visit *)series->visits->data;
    size_t stride = sizeof *visits / sizeof(double), count = series->visits->len;
    bool is_own_scale = !series->scale || g_str_equal(series->scale, "uncapped");
    double sd = gsl_stats_sd(&visits->value, stride, count),
           size = fabs(gsl_stats_mean(&visits->value, stride, count));
    Corner corner = {survey,
                     typical,
                     {.series = series},
                     gsl_stats_sd(&visits->time, stride, count),
                     is_own_scale ? NIL * sd + ROUNDING * size : NIL};
    corner.nil += ROUNDING * (is_own_scale ? sd : 1) * fabs(survey->findings->mean_time) / corner.time_sd;
    survey->findings->time_sd = corner.time_sd;
    const AstExpr *first = ask_corner(&corner);
    while (++corner.finding.change < series->changes->len)
        ask_corner(&corner);
    return first;
}

static void ask_pairs(Survey *survey, const AstExpr *const *changes)
{
    Arena *arena = survey->arena;
    const GPtrArray *all = survey->findings->cohort->series;
    for (guint a = 0; a < all->len; a++) {
        for (guint b = a + 1; changes[a] && b < all->len; b++) {
            Finding pair = {FINDING_LAG, all->pdata[a], all->pdata[b], .change = 0};
            /* Two outcomes may share one change point, or count theirs from different origins. */
            if (!changes[b] ||
                ast_same(series_change(pair.series, 0)->place, series_change(pair.other, 0)->place) ||
                !g_str_equal(series_change(pair.series, 0)->label, series_change(pair.other, 0)->label))
                continue;
            survey_ask(survey, pair, MINUS(changes[a], changes[b]), -1);
            pair.kind = FINDING_FIRST;
            survey_ask(survey, pair, rewrite_binary(arena, AST_LESS, changes[a], changes[b]), -1);
        }
    }
}

/* A row of the table counts once, however many outcomes it has. */
static double mean_time_of(const Cohort *cohort)
{
    g_autofree bool *counted = g_new0(bool, cohort->model->table ? cohort->model->table->row_count : 1);
    double sum = 0, count = 0;
    for (guint s = 0; s < cohort->series->len; s++) {
        const TimeSeries *series = cohort->series->pdata[s];
        for (guint v = 0; v < series->visits->len; v++) {
            const Visit *visit = &g_array_index(series->visits, Visit, v);
            uint32_t row = model_node_row(cohort->model,
                                          cohort->graph->slot_node[series->variable->first + visit->element]);
            if (row != ROW_NONE && series->variable->rank == 1 && counted[row])
                continue;
            if (row != ROW_NONE)
                counted[row] = true;
            sum += visit->time;
            count++;
        }
    }
    return sum / count;
}

static bool has_sign(FindingKind kind)
{
    return kind != FINDING_CHANGE && kind != FINDING_SPREAD && kind != FINDING_SHARE_OUTSIDE &&
           kind != FINDING_SHARE_FIRST;
}

static bool answer(const Survey *survey, const Model *model, Summarising how, Diags *diags)
{
    const Question *asked = (const Question *)survey->asked->data;
    Slot *slots = ARENA_NEW(survey->arena, Slot, 2 * (size_t)survey->asked->len);
    for (size_t k = 0; k < 2 * (size_t)survey->asked->len; k++)
        slots[k] = model->expressions[k % 2 ? asked[k / 2].sign : asked[k / 2].value]->first;
    const Statistics *next = derived_summarise(
        survey->findings->run, model, (SlotList){slots, 2 * (size_t)survey->asked->len}, how, false, diags);
    for (guint k = 0; next && k < survey->asked->len; k++, next += 2) {
        Finding found = asked[k].finding;
        bool is_chance = found.kind == FINDING_FIRST;
        found.mean = next->mean;
        found.modes = next->modes;
        found.lower = is_chance ? NAN : next->lower;
        found.upper = is_chance ? NAN : next->upper;
        found.probability = is_chance               ? found.mean
                            : !has_sign(found.kind) ? NAN
                            : found.mean > 0        ? next[1].mean
                                                    : 1 - next[1].mean;
        bool is_needless =
            found.kind == FINDING_CURVATURE &&
            (findings_get(survey->findings, FINDING_TURN, found.series, found.change, NULL, NULL) ||
             findings_get(survey->findings, FINDING_JUMP, found.series, found.change, NULL, NULL));
        if (!is_needless && !(fabs(next->mean) + next->sd <= asked[k].nil))
            g_array_append_val(survey->findings->rows, found);
    }
    return next != NULL;
}

const Finding *findings_get(const Findings *findings, FindingKind kind, const TimeSeries *series,
                            uint32_t change, const TimeSeries *other, const char *term)
{
    for (guint k = 0; k < findings->rows->len; k++) {
        const Finding *f = &g_array_index(findings->rows, Finding, k);
        if (f->kind == kind && f->series == series && f->change == change && f->other == other &&
            g_strcmp0(f->covariate ? f->covariate->term : NULL, term) == 0)
            return f;
    }
    return NULL;
}

static bool excludes_zero(const Finding *finding)
{
    return finding && (finding->lower > 0 || finding->upper < 0);
}

bool findings_show_change(const Findings *findings, const TimeSeries *series, uint32_t change)
{
    bool shown = false;
    for (FindingKind kind = FINDING_TURN; kind <= FINDING_CURVATURE; kind++)
        shown |= excludes_zero(findings_get(findings, kind, series, change, NULL, NULL));
    return shown;
}

static bool is_clear(const Findings *findings, const Finding *f)
{
    if (f->kind == FINDING_EFFECT_LEVEL || (f->kind >= FINDING_TURN && f->kind <= FINDING_CURVATURE))
        return excludes_zero(f);
    if (!findings_show_change(findings, f->series, f->change) ||
        (f->other && !findings_show_change(findings, f->other, 0)))
        return false;
    if (f->kind == FINDING_FIRST)
        return excludes_zero(findings_get(findings, FINDING_LAG, f->series, 0, f->other, NULL));
    return f->kind < FINDING_EFFECT_LEVEL || f->kind == FINDING_SHARE_FIRST || excludes_zero(f);
}

static guint place_of(const Cohort *cohort, const TimeSeries *series)
{
    guint place = 0;
    return series && g_ptr_array_find(cohort->series, series, &place) ? place + 1 : 0;
}

/* Each outcome's rows and then each pair's. Effects keep the order of their terms. */
static gint in_reading_order(gconstpointer left, gconstpointer right, gpointer cohort)
{
    const Finding *both[] = {left, right};
    int64_t keys[2];
    for (int k = 0; k < 2; k++) {
        const Finding *f = both[k];
        int64_t whose =
            ((f->other != NULL) * 256 + place_of(cohort, f->series)) * 256 + place_of(cohort, f->other);
        keys[k] = (whose * 1024 + f->change) * 32 + (f->covariate ? FINDING_EFFECT_LEVEL : f->kind);
    }
    return (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

const Findings *findings_measure(const Run *run, const Cohort *cohort, Summarising how, Diags *diags)
{
    Arena *arena = cohort->arena;
    Findings *findings = ARENA_NEW(arena, Findings, 1);
    *findings = (Findings){run,
                           cohort,
                           arena_list(arena, sizeof(Finding)),
                           how.level,
                           mean_time_of(cohort),
                           0,
                           arena_pointers(arena),
                           arena_pointers(arena)};
    Survey survey = {arena, findings, arena_list(arena, sizeof(Source)), arena_list(arena, sizeof(Question))};
    const AstExpr **changes = ARENA_NEW(arena, const AstExpr *, cohort->series->len);
    for (guint s = 0; s < cohort->series->len; s++)
        changes[s] = ask_series(&survey, cohort->series->pdata[s]);
    if (survey.asked->len == 0)
        return findings;
    ask_pairs(&survey, changes);
    const Scatter *scatter = scatter_ask(&survey, changes);
    Model *model = run_compile(run, (const Source *)survey.sources->data, survey.sources->len, diags);
    bool ok = model && answer(&survey, model, how, diags) && scatter_measure(scatter, model, diags);
    model_free(model);
    g_array_sort_with_data(findings->rows, in_reading_order, (void *)cohort);
    for (guint k = 0; k < findings->rows->len; k++)
        g_array_index(findings->rows, Finding, k).is_clear =
            is_clear(findings, &g_array_index(findings->rows, Finding, k));
    return ok ? findings : NULL;
}

Table *findings_table(const Findings *findings)
{
    static const char *const headings[] = {"finding", "outcome",     "term",   "mean", "lower",
                                           "upper",   "probability", "status", NULL};
    static const char *const names[] = {"change",       "slope_before",  "slope_after",  "turn",
                                        "jump",         "curvature",     "spread",       "share_outside",
                                        "effect_level", "effect_before", "effect_after", "effect_change",
                                        "lag",          "first",         "share_first",  "correlation"};
    Arena *arena = findings->cohort->arena;
    Table *table = table_new(arena, headings);
    for (guint k = 0; k < findings->rows->len; k++) {
        const Finding *f = &g_array_index(findings->rows, Finding, k);
        const char *term = f->other ? f->other->label : f->covariate ? f->covariate->term : "";
        table_add_text(table, names[f->kind]);
        table_add_text(table, f->series->label);
        table_add_text(
            table,
            f->change ? arena_printf(arena, "%s%schange %u", term, *term ? ", " : "", f->change + 1) : term);
        TABLE_ADD_NUMBERS(table, isnan(f->lower) ? 0.01 : (f->upper - f->lower) / 100, f->mean, f->lower,
                          f->upper);
        table_add_number(table, f->probability, 0.01);
        table_add_text(table, !findings->run->converged ? "unconverged" : f->is_clear ? "clear" : "unclear");
    }
    return table;
}
