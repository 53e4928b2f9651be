#include "report/page/report.h"

#include "explain/explain.h"
#include "output/summary.h"
#include "report/page/chain_plots.h"
#include "report/page/cohort_plots.h"
#include "report/page/dag_svg.h"
#include "report/page/predictive.h"
#include "report/page/prior_plots.h"
#include "report/page/provenance.h"
#include "tools/compare/compare.h"

#include <string.h>

/* Over all runs; these bound the size of the page. */
enum { MOST_PLOTTED = 54, MOST_SUMMARISED = 2000, OPEN_PLOTS = 3 };

typedef struct {
    Arena *arena;
    Page *page;
    Run *const *runs;
    Fitted **fits;
    size_t count;
    const ReportOptions *options;
    Diags *diags;
} Reporter;

typedef bool RunWriter(const Reporter *r, const Fitted *fitted);

static bool write_each(const Reporter *r, RunWriter *write)
{
    bool ok = true;
    for (size_t k = 0; ok && k < r->count; k++) {
        r->page->prefix = r->count > 1 ? r->fits[k]->name : NULL;
        if (r->count > 1)
            page_subheading(r->page, r->fits[k]->name);
        ok = write(r, r->fits[k]);
    }
    r->page->prefix = NULL;
    return ok;
}

static void write_verdict(const Reporter *r, const Fitted *fitted)
{
    const Run *run = fitted->run;
    const char *words = !run->converged && !run->finished
                            ? "was cut short. Do not rely on its numbers until bcpc resume has finished it."
                        : !run->converged
                            ? "has not converged. Do not rely on its numbers."
                            : "has converged: its chains agree, and there are enough draws to summarise.";
    const char *prior =
        fitted->prior_only ? " It ignored the outcomes, so all that follows describes the prior." : "";
    const char *detail = g_strchomp(arena_printf(r->arena, "%s", run->verdict ? run->verdict : ""));
    page_verdict(r->page, run->converged, arena_printf(r->arena, "%s %s%s", fitted->name, words, prior),
                 detail);
}

static bool write_data(const Reporter *r, const Fitted *fitted)
{
    provenance_write_data(r->page, fitted);
    return true;
}

static void write_opening(const Reporter *r)
{
    page_section(r->page, "Verdict");
    bool same = true;
    for (size_t k = 0; k < r->count; k++) {
        write_verdict(r, r->fits[k]);
        same &= provenance_same_data(r->fits[0], r->fits[k]);
    }
    page_paragraph(r->page, "The verdict is on the sampler alone. Whether the model suits the data "
                            "is for the predictive check to say.");
    page_section(r->page, "Data");
    if (same)
        write_data(r, r->fits[0]);
    else
        write_each(r, write_data);
}

static bool write_summary(const Reporter *r, const Fitted *fitted)
{
    size_t all = fitted->monitors.count, count = MIN(all, MOST_SUMMARISED / r->count);
    page_table(r->page, summary_table(r->arena, fitted->run->names, fitted->statistics, count));
    if (count < all)
        page_paragraph(r->page, "These are the first %zu of %zu. The run's summary.csv has them all.", count,
                       all);
    return true;
}

/* The column of subjects, if every run's table has the first's. */
static const char *subject_column(const Reporter *r)
{
    const char *name = r->fits[0]->cohort->subject_label;
    for (size_t k = 0; name && k < r->count; k++)
        if (!r->fits[k]->model->table || !dataset_find(r->fits[k]->model->table, name))
            return NULL;
    return name;
}

static bool write_comparison(const Reporter *r)
{
    page_section(r->page, "Comparison");
    CompareOptions options = {.by = r->options->by ? r->options->by : subject_column(r),
                              .refits = r->options->refits,
                              .threads = r->options->threads};
    Diags *reasons = diags_new();
    const Comparison *comparison =
        compare_runs(r->arena, r->runs, r->count, &options, r->options->by ? r->diags : reasons);
    g_autofree char *reason = diags_take_text(reasons);
    diags_free(reasons);
    if (!comparison) {
        page_paragraph(r->page, "These runs cannot be compared:");
        page_listing(r->page, reason);
        return !r->options->by;
    }
    const char *conclusion = compare_conclusion(r->arena, comparison);
    if (conclusion)
        page_paragraph(r->page, "%s", conclusion);
    page_table(r->page, compare_table(r->arena, comparison, false));
    page_paragraph(r->page,
                   "Lower dic and waic are better, and higher lpml and elpd_loo. The last two leave out one "
                   "%s at a time.",
                   comparison->by ? arena_printf(r->arena, "subject (%s)", comparison->by) : "observation");
    for (guint k = 0; k < comparison->notes->len; k++)
        page_paragraph(r->page, "%s", g_array_index(comparison->notes, const char *, k));
    return true;
}

static bool are_alike(const Cohort *a, const Cohort *b)
{
    return g_strcmp0(a->time_label, b->time_label) == 0 && g_strcmp0(a->subject_label, b->subject_label) == 0;
}

static void write_curves(const Reporter *r)
{
    const Cohort *cohort = r->fits[0]->cohort;
    if (cohort->series->len == 0 && !cohort->doubt)
        return;
    page_section(r->page, "Curves");
    if (cohort->series->len == 0) {
        page_paragraph(r->page, "%s", cohort->doubt);
        return;
    }
    CohortView view = {r->fits, r->count, cohort_plots_choose(cohort, r->options->ids)};
    for (size_t k = 0; k < r->count; k++) {
        Fitted *fitted = r->fits[k];
        Diags *unheard = diags_new();
        bool alike = are_alike(cohort, fitted->cohort);
        fitted->curves = alike ? curves_compute(fitted->run, fitted->cohort, view.wanted, unheard) : NULL;
        diags_free(unheard);
        if (!fitted->curves)
            page_paragraph(r->page, "%s has no curves here: %s.", fitted->name,
                           alike ? "its mean cannot be worked out at other times than the data's"
                                 : "its time or its subjects are not the first run's");
        for (guint s = 0; fitted->curves && s < fitted->cohort->series->len; s++) {
            const SeriesCurves *curves = &fitted->curves->series[s];
            if (curves->series->mean && curves->typical.means.count == 0)
                page_paragraph(r->page, "%s has no population curve of %s: its mean has parts that %s.",
                               fitted->name, curves->series->label,
                               curves->series->curve ? "cannot be averaged over the subjects"
                                                     : "may change between visits, apart from time");
        }
    }
    GPtrArray *figures = arena_pointers(r->arena);
    cohort_plots_add(&view, figures);
    for (guint k = 0; k < figures->len; k++)
        page_figure(r->page, figures->pdata[k]);
}

static bool is_slow(const Fitted *fitted, size_t plotted)
{
    double own = fitted->statistics[fitted_monitor(fitted, plotted)].ess_bulk;
    size_t slower = 0;
    for (size_t k = 0; k < fitted->plotted->len; k++)
        slower += fitted->statistics[fitted_monitor(fitted, k)].ess_bulk < own;
    return slower < OPEN_PLOTS && !isnan(own);
}

static void write_chains_of(const Reporter *r, const Fitted *fitted, bool slow)
{
    for (size_t k = 0; k < fitted->plotted->len; k++)
        if (is_slow(fitted, k) == slow)
            page_figure(r->page, chain_plots_figure(fitted, k));
}

static bool write_chains(const Reporter *r, const Fitted *fitted)
{
    size_t count = fitted->plotted->len, others = 0;
    if (count < fitted->varying)
        page_paragraph(
            r->page,
            "Of %zu that vary, the %zu with the smallest effective sample sizes are plotted, here and "
            "beside their priors.",
            fitted->varying, count);
    write_chains_of(r, fitted, true);
    for (size_t k = 0; k < count; k++)
        others += !is_slow(fitted, k);
    if (others > 0) {
        page_fold(r->page, arena_printf(r->arena, "Show the other %zu", others), false);
        write_chains_of(r, fitted, false);
        page_unfold(r->page);
    }
    return true;
}

static bool write_priors(const Reporter *r, const Fitted *fitted)
{
    page_figure(r->page, prior_plots_figure(fitted));
    return true;
}

static bool write_predictive(const Reporter *r, const Fitted *fitted)
{
    Predictive check;
    if (!predictive_check(fitted, &check, r->diags))
        return false;
    page_figure(r->page, check.figure);
    if (check.table->cells->len > 0)
        page_table(r->page, check.table);
    else
        page_paragraph(
            r->page,
            "No outcome can be checked: none is observed, uncensored, and more than one repeated value.");
    return true;
}

static bool write_sampler(const Reporter *r, const Fitted *fitted)
{
    const Model *model = fitted->model;
    const MoveList *plan =
        plan_choose(model->arena, model->graph, fitted->run->options.sampler.without, r->diags);
    if (!plan)
        return false;
    Dag *dag = dag_new(r->arena, model, plan, false);
    if (dag->nodes->len <= DAG_MOST_DRAWN) {
        GString *svg = text_new(r->arena, NULL);
        dag_write_svg(dag, svg);
        page_drawing(r->page, "graph", DAG_CAPTION, svg);
    }
    page_fold(r->page, "Which updater moves what, and why", r->count == 1);
    page_listing(r->page, explain_plan(r->arena, plan, model));
    page_unfold(r->page);
    return true;
}

static bool write_recipe(const Reporter *r, const Fitted *fitted)
{
    provenance_write_recipe(r->page, fitted);
    return true;
}

static bool write_section(const Reporter *r, const char *heading, const char *guide, RunWriter *write)
{
    page_section(r->page, heading);
    if (guide)
        page_paragraph(r->page, "%s", guide);
    return write_each(r, write);
}

static bool write_page(const Reporter *r)
{
    write_opening(r);
    write_section(r, "Summary",
                  "The 95% interval runs from q2.5 to q97.5. The last four columns judge the sampler: rhat "
                  "should be under 1.01.",
                  write_summary);
    if (r->count > 1 && r->options->compares && !write_comparison(r))
        return false;
    write_curves(r);
    return write_section(r, "Chains",
                         "Chains that mix well have traces that overlap, level ranks, one distribution, and "
                         "an autocorrelation that "
                         "soon falls to 0. Those that mixed most slowly come first.",
                         write_chains) &&
           write_section(r, "Prior and posterior", NULL, write_priors) &&
           write_section(r, "Predictive check",
                         "A model that suits the data generates data like them. A share near 0 or 1 marks a "
                         "feature that it misses.",
                         write_predictive) &&
           write_section(r, "Graph and sampler", NULL, write_sampler) &&
           write_section(r, "To reproduce", NULL, write_recipe);
}

/* The options must suit the first run. A later one that they do not suit shows what it can by itself. */
static bool load_runs(Reporter *r)
{
    for (size_t k = 0; k < r->count; k++) {
        Fitted *fitted = r->fits[k] =
            fitted_new(r->arena, r->runs[k], MOST_PLOTTED / r->count, r->options->threads, r->diags);
        if (!fitted)
            return false;
        Diags *unheard = diags_new();
        fitted->cohort =
            cohort_find(r->arena, fitted->observed, &r->options->cohort, k == 0 ? r->diags : unheard);
        if (!fitted->cohort && k > 0)
            fitted->cohort = cohort_find(r->arena, fitted->observed, &(CohortOptions){0}, unheard);
        diags_free(unheard);
        if (!fitted->cohort)
            return false;
    }
    for (size_t k = 0; k < r->count * r->count; k++) {
        size_t a = k / r->count, b = k % r->count;
        if (a < b && strcmp(r->fits[a]->name, r->fits[b]->name) == 0) {
            r->fits[a]->name = r->runs[a]->path;
            r->fits[b]->name = r->runs[b]->path;
        }
    }
    return true;
}

static bool ids_are_known(const Reporter *r)
{
    for (const char *const *id = r->options->ids; id && *id; id++) {
        if (!g_hash_table_contains(r->fits[0]->cohort->numbers, *id)) {
            diag_error(r->diags, SPAN_NONE, "--id %s is not a subject with an observed outcome in %s", *id,
                       r->runs[0]->path);
            return false;
        }
    }
    return true;
}

bool report_build(Arena *arena, Run *const *runs, size_t count, const ReportOptions *options, Report *report,
                  Diags *diags)
{
    Reporter r = {arena, page_new(arena), runs, ARENA_NEW(arena, Fitted *, count), count, options, diags};
    if (!load_runs(&r) || !ids_are_known(&r) || !write_page(&r))
        return false;
    GString *title = g_string_append(text_new(arena, NULL), "Report on");
    for (size_t k = 0; k < count; k++)
        g_string_append_printf(title, "%s %s", k == 0 ? "" : k + 1 < count ? "," : " and", r.fits[k]->name);
    *report = (Report){page_finish(r.page, title->str), r.page->files};
    return true;
}
