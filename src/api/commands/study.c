#include "api/commands/commands.h"
#include "api/commands/generating.h"
#include "api/commands/study_design.h"
#include "api/figures.h"
#include "api/sampling.h"
#include "report/page/analysis_plots.h"
#include "tools/study/study_table.h"

#include <inttypes.h>
#include <math.h>

static const bcpc_option own_options[] = {
    {"replications", "N", "the number of data sets, over all shards", false},
    {"shard", "I/N", "do only the Ith of N parts, from 1; it needs --seed", false},
    {"merge", NULL, "join shards: bcpc study --merge DIR... --out DIR", false},
    {"out", "DIR", "the folder to write, or to go on with (default: a new one)", false},
    {"overwrite", NULL, "start afresh, though that folder holds a study", false},
    {"max-time", "TIME", "when to stop, as 90, 30m or 2h; the same command goes on (default: never)", false},
    {"dry-run", NULL, "check the words, the models and the folder, and write nothing", false},
    {0}};

typedef struct {
    bcpc_job *job;
    StudyFolder *folder;
    int64_t began;
    size_t done, pending, earlier, troubled;
} Watch;

static const char *time_text(Arena *arena, double seconds)
{
    if (seconds < 100)
        return arena_printf(arena, "%.*f s", seconds < 10, seconds);
    return seconds < 6000 ? arena_printf(arena, "%.0f min", seconds / 60)
                          : arena_printf(arena, "%.1f h", seconds / 3600);
}

static bool save_replication(void *context, const Replication *replication)
{
    Watch *watch = context;
    bcpc_job *job = watch->job;
    watch->done++;
    for (size_t m = 0; m < replication->model_count; m++)
        watch->troubled += replication->outcomes[m].status != OUTCOME_CONVERGED;
    Arena *arena = arena_new();
    size_t done = watch->earlier + watch->done, all = watch->earlier + watch->pending;
    double each = sampling_seconds_since(watch->began) / (double)watch->done;
    const char *text = arena_printf(
        arena, "%zu/%zu, %s left%s", done, all, time_text(arena, each * (double)(all - done)),
        watch->troubled ? arena_printf(arena, ", %zu failed or not converged", watch->troubled) : "");
    job_tell(job, (bcpc_event){BCPC_PROGRESS, .text = text, .share = (double)done / (double)all});
    arena_free(arena);
    return study_folder_add(watch->folder, replication, job->diags) && (done == all || !job->stop);
}

static bool run_pending(bcpc_job *job, Study *study, StudyFolder *folder)
{
    const GArray *pending = study_folder_pending(folder);
    const StudyPart *part = &folder->part;
    Watch watch = {.job = job,
                   .folder = folder,
                   .began = g_get_monotonic_time(),
                   .pending = pending->len,
                   .earlier = (part->replications - part->shard) / part->shards + 1 - pending->len};
    job_flush(job);
    if (watch.earlier > 0)
        fprintf(job->notes, "%s has %zu of its %zu replications already.\n", folder->path, watch.earlier,
                watch.earlier + watch.pending);
    else if (!option_has(job, "out"))
        fprintf(job->notes, "If this is cut short, add --out %s to the same command to go on.\n",
                folder->path);
    job_set_stage(job, "running the study",
                  "The finished replications are saved, and the same command with that --out goes on");
    bool finished = study_run(study, (const uint64_t *)pending->data, pending->len, save_replication, &watch);
    job_limit_time(job, 0);
    return finished;
}

static void report_trouble(bcpc_job *job, const StudyResults *results, size_t model, OutcomeStatus status)
{
    const OutcomeTally *tally = &results->tallies[model][status];
    if (tally->count == 0)
        return;
    bool failed = status == OUTCOME_FAILED;
    Diag *diag = (failed && tally->count == results->replications ? diag_error : diag_warning)(
        job->diags, SPAN_NONE, "%zu of %zu fits of %s %s", tally->count, results->replications,
        results->folder->labels[model],
        failed ? "failed, so the figures leave them out" : "did not converge; the figures include them");
    diag_note(diag, SPAN_NONE, "the first is replication %" PRIu64 ": %s", tally->first->number,
              tally->first->outcomes[model].reason);
}

static void print_counts(bcpc_job *job, const StudyResults *results)
{
    FILE *out = job_prose(job);
    const StudyFolder *folder = results->folder;
    if (folder->part.shards > 1)
        fprintf(out, "This is only shard %" PRIu64 "/%" PRIu64 "; `bcpc study --merge` joins the shards.\n",
                folder->part.shard, folder->part.shards);
    for (size_t m = 0; m < folder->model_count; m++) {
        const OutcomeTally *tallies = results->tallies[m];
        fprintf(out, "%s: %zu converged, %zu not converged, %zu failed.\n", job_plain(job, folder->labels[m]),
                tallies[OUTCOME_CONVERGED].count, tallies[OUTCOME_NOT_CONVERGED].count,
                tallies[OUTCOME_FAILED].count);
    }
    fprintf(out,
            "Saved in %s (seed %" PRIu64 "). The replications' times add up to %s, %.0f%% of it sampling.\n",
            job_plain(job, folder->path), folder->seed, time_text(job->arena, results->seconds),
            100 * results->sampling_seconds / fmax(results->seconds, 1e-6));
}

static bcpc_status conclude(bcpc_job *job, const StudyFolder *folder)
{
    StudyResults results = study_results(job->arena, folder);
    if (!study_write_tables(&results, job->diags))
        return BCPC_FAULT;
    print_counts(job, &results);
    bool for_people = !job_is_for_programs(job);
    if (for_people)
        fputs("Monte Carlo errors are in parentheses.\n\n", job->out);
    job_table(job, (for_people ? study_brief_table : study_table)(job->arena, &results));
    for (size_t m = 0; m < folder->model_count; m++) {
        report_trouble(job, &results, m, OUTCOME_NOT_CONVERGED);
        report_trouble(job, &results, m, OUTCOME_FAILED);
    }
    figures_save(job, analysis_plots_study(job->arena, &results));
    return diags_error_count(job->diags) == 0 ? BCPC_OK : BCPC_FAULT;
}

static StudyFolder *open_folder(bcpc_job *job, const char *stem, const StudyPart *part)
{
    StudyFolder *folder = study_folder_claim(job->outputs, option_text(job, "out"), stem, part, job->diags);
    return arena_adopt(job->arena, folder, (GDestroyNotify)study_folder_close);
}

static bcpc_status run_merge(bcpc_job *job)
{
    static const char *const allowed[] = {"",       "merge",  "out",     "overwrite",
                                          "format", "figure", "threads", NULL};
    for (size_t k = 0; k < job->arguments->len; k++) {
        const char *name = g_array_index(job->arguments, Argument, k).option->name;
        if (!g_strv_contains(allowed, name))
            job_misuse(job, "--merge takes the study from the shards' folders, so --%s cannot go with it",
                       name);
    }
    if (job->misused)
        return BCPC_MISUSE;
    size_t count = job->operand_count;
    StudyFolder **shards = ARENA_NEW(job->arena, StudyFolder *, count);
    for (size_t k = 0; k < count; k++) {
        study_folder_note_inputs(job->outputs, job->operands[k]);
        shards[k] = arena_adopt(job->arena, study_folder_read(job->operands[k], job->diags),
                                (GDestroyNotify)study_folder_close);
    }
    if (diags_error_count(job->diags) > 0 || !study_shards_complete(shards, count, job->diags))
        return BCPC_FAULT;
    StudyFolder *whole = open_folder(
        job, "merged-study", &(StudyPart){shards[0]->part.identity, shards[0]->part.replications, 1, 1});
    return whole && study_shards_merge(whole, shards, count, job->diags) ? conclude(job, whole) : BCPC_FAULT;
}

static StudyPart read_part(bcpc_job *job)
{
    StudyPart part = {.replications = option_count(job, "replications", 1, GENERATOR_MAX_REPLICATIONS, 0),
                      .shard = 1,
                      .shards = 1};
    if (!option_has(job, "replications"))
        job_misuse(job, "study needs --replications N");
    const char *text = option_text(job, "shard");
    if (!text || job->misused)
        return part;
    g_auto(GStrv) halves = g_strsplit(text, "/", 2);
    if (!halves[1] || !g_ascii_string_to_unsigned(halves[1], 10, 1, part.replications, &part.shards, NULL) ||
        !g_ascii_string_to_unsigned(halves[0], 10, 1, part.shards, &part.shard, NULL))
        job_misuse(job, "--shard takes I/N, with I from 1 to N and N no more than the replications, not '%s'",
                   text);
    else if (!option_has(job, "seed"))
        job_misuse(job, "--shard needs a --seed, the same for every shard");
    return part;
}

static bcpc_status run_study(bcpc_job *job)
{
    figures_require_ending(job, "figure", ".svg");
    if (option_has(job, "merge"))
        return run_merge(job);
    if (job->operand_count > 1)
        job_misuse(job,
                   "'%s' is one word too many: each model needs a --fit of its own, and a value with spaces "
                   "needs quotes",
                   job->operands[1]);
    StudyPart part = read_part(job);
    job_set_stage(job, "preparing the study", "Nothing was saved");
    job_limit_time(job, option_seconds(job, "max-time", 0));
    uint64_t seed = 0;
    bool goes_on = option_has(job, "out") && !option_has(job, "overwrite") &&
                   study_folder_seed(option_text(job, "out"), &seed);
    StudyDesign design;
    if (!study_design_read(job, goes_on ? &seed : NULL, &design))
        return BCPC_FAULT;
    Study *study = arena_adopt(job->arena, study_new(&design, job->diags), (GDestroyNotify)study_free);
    if (!study)
        return BCPC_FAULT;
    json_auto_t *identity = study_identity(&design);
    part.identity = identity;
    if (option_has(job, "dry-run"))
        return !option_has(job, "out") ||
                       study_folder_available(job->outputs, option_text(job, "out"), &part, job->diags)
                   ? BCPC_OK
                   : BCPC_FAULT;
    StudyFolder *folder = open_folder(
        job, arena_printf(job->arena, "%s-study", study_design_stem(job->arena, job->operands[0])), &part);
    if (folder && run_pending(job, study, folder))
        return conclude(job, folder);
    if (diags_error_count(job->diags) > 0)
        return BCPC_FAULT;
    fprintf(job->notes, "%s while %s. %s.\n",
            job->interrupted ? "Interrupted" : "The time limit (--max-time) came", job->stage.text,
            job->stage.saved);
    return BCPC_NOT_CONVERGED;
}

const Command study_command = {
    .help.name = "study",
    .help.operands = "GENERATOR",
    .takes_more = true,
    .help.about = "Fit models to many simulated data sets, and tabulate bias and coverage",
    .help.example =
        "bcpc study cohort --observe id,t,y1,y2 --fit smooth_polynomial --prior scenario1 --replications 100",
    .options = (const bcpc_option *const[]){generator_options, design_options, own_options, engine_options,
                                            plan_options, thread_options, level_options, format_options,
                                            figure_options, NULL},
    .run = run_study,
};
