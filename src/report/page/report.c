#include "report/page/report.h"

#include "diag/text.h"
#include "explain/explain.h"
#include "output/summary.h"
#include "report/page/chain_plots.h"
#include "report/page/change_plots.h"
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
    CohortView view;
    Diags *diags;
} Reporter;

typedef bool RunWriter(const Reporter *r, const Fitted *fitted);

/* These two hold for a run that has not converged. */
static RunWriter write_chains, write_sampler;

static const char *caveat_of(const Reporter *r, size_t first, size_t count)
{
    GPtrArray *names = arena_pointers(r->arena);
    for (size_t k = first; k < first + count; k++)
        if (!r->runs[k]->converged)
            g_ptr_array_add(names, (char *)r->fits[k]->name);
    return names->len ? arena_printf(r->arena, "%s did not converge, so do not rely on this.",
                                     text_list(r->arena, names, "and"))
                      : NULL;
}

static bool write_each(const Reporter *r, RunWriter *write)
{
    bool ok = true;
    for (size_t k = 0; ok && k < r->count; k++) {
        r->page->prefix = r->count > 1 ? r->fits[k]->name : NULL;
        if (r->count > 1)
            page_subheading(r->page, r->fits[k]->name);
        r->page->caveat = write == write_chains || write == write_sampler ? NULL : caveat_of(r, k, 1);
        ok = write(r, r->fits[k]);
    }
    r->page->prefix = NULL;
    r->page->caveat = caveat_of(r, 0, r->count);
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
    char *detail = g_strchomp(arena_printf(r->arena, "%s", run->verdict ? run->verdict : ""));
    if (fitted->hidden) /* the later lines may name a subject's nodes */
        detail[strcspn(detail, "\n")] = '\0';
    page_verdict(r->page, run->converged, arena_printf(r->arena, "%s %s%s", fitted->name, words, prior),
                 detail);
}

static bool write_data(const Reporter *r, const Fitted *fitted)
{
    provenance_write_data(r->page, fitted);
    return true;
}

static void write_verdicts(const Reporter *r)
{
    page_section(r->page, "Verdict");
    for (size_t k = 0; k < r->count; k++)
        write_verdict(r, r->fits[k]);
    page_paragraph(r->page, "The verdict is on the sampler alone. Whether the model suits the data is for "
                            "the predictive check to say.");
}

static void write_data_section(const Reporter *r)
{
    bool same = true;
    for (size_t k = 0; k < r->count; k++)
        same &= provenance_same_data(r->fits[0], r->fits[k]);
    page_section(r->page, "Data");
    if (same)
        write_data(r, r->fits[0]);
    else
        write_each(r, write_data);
}

static bool write_summary(const Reporter *r, const Fitted *fitted)
{
    size_t count = fitted->monitors.count, listed = 0, beyond = 0;
    bool *left_out = arena_copy(
        r->arena, summary_find_copies(r->arena, fitted->model->graph, fitted->monitors, fitted->statistics),
        count, sizeof(bool));
    const char **marks = ARENA_NEW(r->arena, const char *, count);
    for (size_t k = 0; k < count; k++) {
        left_out[k] |= fitted->hidden && fitted->hidden[k];
        beyond += !left_out[k] && listed == MOST_SUMMARISED / r->count;
        left_out[k] |= listed == MOST_SUMMARISED / r->count;
        if (!left_out[k])
            marks[listed++] =
                fitted->run->converged || verdict_accepts(&fitted->statistics[k], fitted->run->options.ess)
                    ? NULL
                    : "not converged";
    }
    page_table(r->page,
               summary_table_without(r->arena, fitted->run->names, fitted->statistics, count, left_out),
               marks);
    if (beyond > 0)
        page_paragraph(r->page, "These are the first %zu of %zu. The run's summary.csv has them all.", listed,
                       listed + beyond);
    return true;
}

/* The column of subjects, if every run has the first's. */
static const char *subject_column(const Reporter *r)
{
    const char *name = r->fits[0]->cohort->subject_column;
    for (size_t k = 0; name && k < r->count; k++)
        if (!model_data(r->fits[k]->model, name))
            return NULL;
    return name;
}

static bool write_comparison(const Reporter *r)
{
    page_section(r->page, "Comparison");
    CompareOptions options = {.by = r->options->left_out ? r->options->left_out : subject_column(r),
                              .refits = r->options->refits,
                              .threads = r->options->how.threads};
    Diags *reasons = diags_new();
    Comparison *comparison =
        compare_runs(r->arena, r->runs, r->count, &options, r->options->left_out ? r->diags : reasons);
    g_autofree char *reason = diags_take_text(reasons);
    diags_free(reasons);
    if (!comparison) {
        page_paragraph(r->page, "These runs cannot be compared:");
        page_listing(r->page, r->options->hides_subjects ? "`bcpc compare` says why." : reason);
        return !r->options->left_out;
    }
    GPtrArray *names = arena_pointers(r->arena);
    for (size_t k = 0; k < r->count; k++) {
        g_autofree char *model = g_path_get_basename(r->runs[k]->inputs.model.model->name);
        comparison->runs[k].run = arena_printf(r->arena, "%s (%s)", r->fits[k]->name, model);
        g_ptr_array_add(names, (char *)comparison->runs[k].run);
    }
    const char *conclusion = compare_conclusion(r->arena, comparison);
    if (r->page->caveat)
        page_paragraph(r->page, "%s", r->page->caveat);
    page_paragraph(r->page, "%s",
                   conclusion ? conclusion
                              : arena_printf(r->arena,
                                             "%s cannot be ranked, since some score is unreliable. The notes "
                                             "below say why, and what repairs it.",
                                             text_list(r->arena, names, "and")));
    page_table(r->page, compare_table(r->arena, comparison, false), NULL);
    page_paragraph(r->page,
                   "Lower dic and waic are better, and higher lpml and elpd_loo. The last two leave out one "
                   "%s at a time.",
                   comparison->by ? arena_printf(r->arena, "subject (%s)", comparison->by) : "observation");
    for (guint k = 0; k < comparison->notes->len && !r->options->hides_subjects; k++)
        page_paragraph(r->page, "%s", g_array_index(comparison->notes, const char *, k));
    return true;
}

static bool are_alike(const Cohort *a, const Cohort *b)
{
    return g_strcmp0(a->time_label, b->time_label) == 0 && g_strcmp0(a->subject_label, b->subject_label) == 0;
}

static void explain_missing_curves(const Reporter *r, const Fitted *fitted)
{
    if (!fitted->curves)
        page_paragraph(r->page, "%s has no curves here: %s.", fitted->name,
                       are_alike(r->fits[0]->cohort, fitted->cohort)
                           ? "its mean cannot be worked out at other times than the data's"
                           : "its time or its subjects are not the first run's");
    for (guint s = 0; fitted->curves && s < fitted->cohort->series->len; s++) {
        const SeriesCurves *curves = &fitted->curves->series[s];
        if (curves->typical.means.count == 0)
            page_paragraph(
                r->page, "%s has no population curve of %s: %s.", fitted->name, curves->series->label,
                !curves->series->mean ? "no parameter of its distribution is a mean"
                : curves->series->curve
                    ? "its mean has parts that cannot be averaged over the subjects"
                    : "its mean reads data that follow time, in a way that the model's text does not show");
    }
}

static bool write_sentences(const Reporter *r, const Fitted *fitted)
{
    const char *const *sentences = fitted->findings ? findings_sentences(fitted->findings) : NULL;
    if (!sentences || !*sentences) {
        page_paragraph(r->page, cohort_has_changes(fitted->cohort)
                                    ? "Its findings could not be worked out; `bcpc findings` says why."
                                    : "No change point was found in this model.");
        return true;
    }
    page_paragraph(r->page, "%s", *sentences);
    page_items(r->page, sentences + 1);
    return true;
}

static bool has_findings(const Reporter *r)
{
    bool has = false;
    for (size_t k = 0; k < r->count; k++)
        has |= cohort_has_changes(r->fits[k]->cohort);
    return has;
}

static void write_population(const Reporter *r)
{
    const Cohort *cohort = r->fits[0]->cohort;
    if (cohort->series->len == 0 && !cohort->doubt && !has_findings(r))
        return;
    page_section(r->page, has_findings(r) ? "Findings" : "Curves");
    if (has_findings(r))
        write_each(r, write_sentences);
    if (cohort->series->len == 0) {
        page_paragraph(r->page, "%s",
                       cohort->doubt ? cohort->doubt : "The first run has no outcome over time to draw.");
        return;
    }
    for (size_t k = 0; k < r->count; k++)
        explain_missing_curves(r, r->fits[k]);
    page_figure(r->page, cohort_plots_population(&r->view));
    page_figure(r->page, cohort_plots_groups(&r->view));
    for (guint s = 1; s < cohort->series->len; s++)
        page_figure(r->page,
                    change_plots_pair(&r->view, cohort->series->pdata[0], cohort->series->pdata[s]).lag);
}

static bool write_subjects_table(const Reporter *r, const Fitted *fitted)
{
    const GPtrArray *ids = r->view.wanted.sampled;
    const Table *table = change_plots_table(fitted, ids);
    if (!table) {
        page_paragraph(r->page, "It shows no change point of a subject's own.");
        return true;
    }
    const char *caveat = r->page->caveat;
    page_paragraph(r->page,
                   "%s%s%s change points, with %g%% intervals. Your browser's Find goes to any of them. One "
                   "that lies outside a subject's visits rests mostly on the other subjects.",
                   caveat ? caveat : "", caveat ? " " : "",
                   ids->len < r->fits[0]->cohort->ids->len
                       ? arena_printf(r->arena, "Here are %u evenly spaced subjects'", ids->len)
                       : "Here are all the subjects'",
                   100 * fitted->level);
    page_table(r->page, table, NULL);
    return true;
}

static void write_subjects(const Reporter *r)
{
    const Cohort *cohort = r->fits[0]->cohort;
    if (!cohort->subject_label)
        return;
    page_section(r->page, "Subjects");
    if (r->options->hides_subjects) {
        page_paragraph(r->page, "This page shows no subject's id, data or estimates.");
        return;
    }
    page_paragraph(r->page,
                   "This page shows single subjects' ids and data, so share it as you would the data. `bcpc "
                   "report --no-subjects` writes one without them, and `--id` chooses whom to draw.");
    const char *caveat = g_steal_pointer(&r->page->caveat);
    page_figure(r->page, cohort_plots_trajectories(cohort));
    r->page->caveat = caveat;
    for (guint s = 0; s < cohort->series->len; s++)
        page_figure(r->page, cohort_plots_subjects(&r->view, cohort->series->pdata[s]));
    for (guint s = 1; s < cohort->series->len; s++)
        page_figure(r->page,
                    change_plots_pair(&r->view, cohort->series->pdata[0], cohort->series->pdata[s]).scatter);
    if (has_findings(r))
        write_each(r, write_subjects_table);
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
    page_paragraph(r->page, "%s", r->page->caveat && check.marks->len ? r->page->caveat : check.conclusion);
    /* An extreme is one subject's value. */
    if (!fitted->hidden)
        page_figure(r->page, check.figure);
    if (check.marks->len > 0 && !fitted->hidden)
        page_table(r->page, check.table, (const char *const *)check.marks->pdata);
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
    page_fold(r->page, "Which updater moves what, and why", false);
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
    r->page->caveat = caveat_of(r, 0, r->count);
    bool leads = has_findings(r) && !r->page->caveat;
    if (leads)
        write_population(r);
    write_verdicts(r);
    if (!leads)
        write_population(r);
    if (r->count > 1 && r->options->compares && !write_comparison(r))
        return false;
    write_data_section(r);
    if (!write_section(r, "Predictive check",
                       "A model that suits the data generates data like them. A share near 0 or 1 marks a "
                       "feature that it misses.",
                       write_predictive))
        return false;
    write_subjects(r);
    const char *guide = arena_printf(r->arena,
                                     "The model's own nodes, with their central %g%% intervals. The last "
                                     "four columns judge the sampler: rhat should be under 1.01.",
                                     100 * r->options->how.level);
    return write_section(r, "Summary", guide, write_summary) &&
           write_section(r, "Chains",
                         "Chains that mix well have traces that overlap, level ranks, one distribution, and "
                         "an autocorrelation that "
                         "soon falls to 0. Those that mixed most slowly come first.",
                         write_chains) &&
           write_section(r, "Prior and posterior", NULL, write_priors) &&
           write_section(r, "Graph and sampler", NULL, write_sampler) &&
           write_section(r, "To reproduce", NULL, write_recipe);
}

/* The options must suit the first run. A later one that they do not suit shows what it can by itself. */
static bool load_runs(Reporter *r)
{
    for (size_t k = 0; k < r->count; k++) {
        Fitted *fitted = r->fits[k] = fitted_new(r->arena, r->runs[k], r->options->how, r->diags);
        if (!fitted)
            return false;
        Diags *unheard = diags_new();
        fitted->cohort =
            cohort_find(r->arena, fitted->observed, &r->options->cohort, k == 0 ? r->diags : unheard);
        if (!fitted->cohort && k > 0)
            fitted->cohort = cohort_find(r->arena, fitted->observed, &(CohortOptions){0}, unheard);
        diags_free(unheard);
        if (fitted->cohort && r->options->hides_subjects)
            fitted_hide_subjects(fitted);
        if (!fitted->cohort || !fitted_plot(fitted, MOST_PLOTTED / r->count, r->diags))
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

/* The page says which run has no curves or findings, so that is no fault. */
static bool measure_runs(Reporter *r)
{
    const ReportOptions *options = r->options;
    const Cohort *cohort = r->fits[0]->cohort;
    r->view = (CohortView){r->fits, r->count, cohort_plots_choose(cohort, options->ids), options->by,
                           options->hides_subjects};
    if (options->hides_subjects)
        r->view.wanted.shown = r->view.wanted.sampled = arena_pointers(r->arena);
    /* Groups of one subject are in the section on subjects. */
    if (options->by && g_strcmp0(options->by, cohort->subject_label) != 0 &&
        !cohort_plots_group(cohort, options->by, &r->view.wanted, r->diags))
        return false;
    Diags *unheard = diags_new_in(r->arena);
    for (size_t k = 0; k < r->count; k++) {
        Fitted *fitted = r->fits[k];
        fitted->curves = are_alike(cohort, fitted->cohort)
                             ? curves_compute(fitted->run, fitted->cohort, r->view.wanted, unheard)
                             : NULL;
        fitted->findings = cohort_has_changes(fitted->cohort)
                               ? findings_measure(fitted->run, fitted->cohort, options->how, unheard)
                               : NULL;
    }
    return true;
}

bool report_build(Arena *arena, Run *const *runs, size_t count, const ReportOptions *options, Report *report,
                  Diags *diags)
{
    Reporter r = {arena, page_new(arena), runs,          ARENA_NEW(arena, Fitted *, count),
                  count, options,         .diags = diags};
    r.page->marked = options->marked;
    if (!load_runs(&r) || !ids_are_known(&r) || !measure_runs(&r) || !write_page(&r))
        return false;
    GString *title = g_string_append(text_new(arena, NULL), "Report on");
    for (size_t k = 0; k < count; k++)
        g_string_append_printf(title, "%s %s", k == 0 ? "" : k + 1 < count ? "," : " and", r.fits[k]->name);
    *report = (Report){page_finish(r.page, title->str), r.page->files, r.page->marks};
    return true;
}
