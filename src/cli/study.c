#include "cli/commands.h"
#include "cli/figures.h"
#include "cli/generating.h"
#include "cli/interrupt.h"
#include "cli/progress.h"
#include "cli/study_design.h"
#include "report/page/analysis_plots.h"
#include "tools/study/study_table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const Option own_options[] = {
    {"replications", "N", "the number of data sets, over all shards", false},
    {"shard", "I/N", "do only the Ith of N parts, from 1; it needs --seed", false},
    {"merge", NULL, "join shards: bcpc study --merge DIR... --out DIR", false},
    {"out", "DIR", "the folder to write, or to go on with (default: a new one)", false},
    {"overwrite", NULL, "start afresh, though that folder holds a study", false},
    {"max-time", "TIME", "when to stop, as 90, 30m or 2h; the same command goes on (default: never)", false},
    {"dry-run", NULL, "check the words, the models and the folder, and write nothing", false},
    {0}};

typedef struct {
    Cli *cli;
    StudyFolder *folder;
    Progress progress;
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
    watch->done++;
    for (size_t m = 0; m < replication->model_count; m++)
        watch->troubled += replication->outcomes[m].status != OUTCOME_CONVERGED;
    if (progress_due(&watch->progress)) {
        Arena *arena = arena_new();
        size_t done = watch->earlier + watch->done, all = watch->earlier + watch->pending;
        double each = (double)(g_get_monotonic_time() - watch->began) / G_USEC_PER_SEC / (double)watch->done;
        progress_show(&watch->progress, (double)done / (double)all,
                      arena_printf(arena, "%zu/%zu, %s left%s", done, all,
                                   time_text(arena, each * (double)(all - done)),
                                   watch->troubled
                                       ? arena_printf(arena, ", %zu failed or not converged", watch->troubled)
                                       : ""));
        arena_free(arena);
    }
    return study_folder_add(watch->folder, replication, watch->cli->diags);
}

static bool run_pending(Cli *cli, Study *study, StudyFolder *folder)
{
    const GArray *pending = study_folder_pending(folder);
    const StudyPart *part = &folder->part;
    Watch watch = {.cli = cli,
                   .folder = folder,
                   .progress = progress_begin(),
                   .began = g_get_monotonic_time(),
                   .pending = pending->len,
                   .earlier = (part->replications - part->shard) / part->shards + 1 - pending->len};
    diags_print(cli->diags, stderr);
    if (watch.earlier > 0)
        fprintf(stderr, "%s has %zu of its %zu replications already.\n", folder->path, watch.earlier,
                watch.earlier + watch.pending);
    else if (!cli_has(cli, "out"))
        fprintf(stderr, "If this is cut short, add --out %s to the same command to go on.\n", folder->path);
    interrupt_set_stage("running the study",
                        "The finished replications are saved, and the same command with that --out goes on");
    bool finished = study_run(study, (const uint64_t *)pending->data, pending->len, save_replication, &watch);
    interrupt_limit_time(0);
    progress_clear(&watch.progress);
    return finished;
}

static void report_trouble(Cli *cli, const StudyResults *results, size_t model, OutcomeStatus status)
{
    const OutcomeTally *tally = &results->tallies[model][status];
    if (tally->count == 0)
        return;
    bool failed = status == OUTCOME_FAILED;
    Diag *diag = (failed && tally->count == results->replications ? diag_error : diag_warning)(
        cli->diags, SPAN_NONE, "%zu of %zu fits of %s %s", tally->count, results->replications,
        results->folder->labels[model],
        failed ? "failed, so the figures leave them out" : "did not converge; the figures include them");
    diag_note(diag, SPAN_NONE, "the first is replication %" PRIu64 ": %s", tally->first->number,
              tally->first->outcomes[model].reason);
}

static void print_counts(Cli *cli, const StudyResults *results, TableFormat format, FILE *out)
{
    const StudyFolder *folder = results->folder;
    if (folder->part.shards > 1)
        fprintf(out, "This is only shard %" PRIu64 "/%" PRIu64 "; `bcpc study --merge` joins the shards.\n",
                folder->part.shard, folder->part.shards);
    for (size_t m = 0; m < folder->model_count; m++) {
        const OutcomeTally *tallies = results->tallies[m];
        fprintf(out, "%s: %zu converged, %zu not converged, %zu failed.\n",
                table_plain_text(cli->arena, folder->labels[m], format), tallies[OUTCOME_CONVERGED].count,
                tallies[OUTCOME_NOT_CONVERGED].count, tallies[OUTCOME_FAILED].count);
    }
    fprintf(out,
            "Saved in %s (seed %" PRIu64 "). The replications' times add up to %s, %.0f%% of it sampling.\n",
            table_plain_text(cli->arena, folder->path, format), folder->seed,
            time_text(cli->arena, results->seconds),
            100 * results->sampling_seconds / fmax(results->seconds, 1e-6));
}

static ExitStatus conclude(Cli *cli, const StudyFolder *folder, TableFormat format)
{
    StudyResults results = study_results(cli->arena, folder);
    if (!study_write_tables(&results, cli->diags))
        return EXIT_FAULT;
    /* A program that reads the table should find nothing else beside it. */
    bool for_people = format == FORMAT_TABLE || format == FORMAT_MARKDOWN;
    print_counts(cli, &results, for_people ? format : FORMAT_TABLE, for_people ? stdout : stderr);
    if (for_people)
        puts("Monte Carlo errors are in parentheses.\n");
    table_print((for_people ? study_brief_table : study_table)(cli->arena, &results), format, stdout);
    for (size_t m = 0; m < folder->model_count; m++) {
        report_trouble(cli, &results, m, OUTCOME_NOT_CONVERGED);
        report_trouble(cli, &results, m, OUTCOME_FAILED);
    }
    figures_save(cli, analysis_plots_study(cli->arena, &results));
    return diags_error_count(cli->diags) == 0 ? EXIT_DONE : EXIT_FAULT;
}

static StudyFolder *open_folder(Cli *cli, const char *stem, const StudyPart *part)
{
    StudyFolder *folder = study_folder_claim(cli->outputs, cli_text(cli, "out"), stem, part, cli->diags);
    return arena_adopt(cli->arena, folder, (GDestroyNotify)study_folder_close);
}

static ExitStatus run_merge(Cli *cli, TableFormat format)
{
    static const char *const allowed[] = {"merge", "out", "overwrite", "format", "figure", "threads", NULL};
    for (size_t k = 0; k < cli->given->len; k++) {
        const char *name = g_array_index(cli->given, Given, k).option->name;
        if (!g_strv_contains(allowed, name))
            cli_misuse(cli, "--merge takes the study from the shards' folders, so --%s cannot go with it",
                       name);
    }
    if (cli->misused)
        return EXIT_USAGE;
    size_t count = cli->operands->len;
    StudyFolder **shards = ARENA_NEW(cli->arena, StudyFolder *, count);
    for (size_t k = 0; k < count; k++) {
        study_folder_note_inputs(cli->outputs, cli_operand(cli, k));
        shards[k] = arena_adopt(cli->arena, study_folder_read(cli_operand(cli, k), cli->diags),
                                (GDestroyNotify)study_folder_close);
    }
    if (diags_error_count(cli->diags) > 0 || !study_shards_complete(shards, count, cli->diags))
        return EXIT_FAULT;
    StudyFolder *whole = open_folder(
        cli, "merged-study", &(StudyPart){shards[0]->part.identity, shards[0]->part.replications, 1, 1});
    return whole && study_shards_merge(whole, shards, count, cli->diags) ? conclude(cli, whole, format)
                                                                         : EXIT_FAULT;
}

static StudyPart read_part(Cli *cli)
{
    StudyPart part = {.replications = cli_count(cli, "replications", 1, GENERATOR_MAX_REPLICATIONS, 0),
                      .shard = 1,
                      .shards = 1};
    if (!cli_has(cli, "replications"))
        cli_misuse(cli, "study needs --replications N");
    const char *text = cli_text(cli, "shard");
    if (!text || cli->misused)
        return part;
    g_auto(GStrv) halves = g_strsplit(text, "/", 2);
    if (!halves[1] || !g_ascii_string_to_unsigned(halves[1], 10, 1, part.replications, &part.shards, NULL) ||
        !g_ascii_string_to_unsigned(halves[0], 10, 1, part.shards, &part.shard, NULL))
        cli_misuse(cli, "--shard takes I/N, with I from 1 to N and N no more than the replications, not '%s'",
                   text);
    else if (!cli_has(cli, "seed"))
        cli_misuse(cli, "--shard needs a --seed, the same for every shard");
    return part;
}

static ExitStatus run_study(Cli *cli)
{
    TableFormat format = cli_format(cli);
    figures_require_ending(cli, "figure", ".svg");
    if (cli_has(cli, "merge"))
        return run_merge(cli, format);
    if (cli->operands->len > 1)
        cli_misuse(cli,
                   "'%s' is one word too many: each model needs a --fit of its own, and a value with spaces "
                   "needs quotes",
                   cli_operand(cli, 1));
    StudyPart part = read_part(cli);
    interrupt_set_stage("preparing the study", "Nothing was saved");
    interrupt_limit_time(cli_seconds(cli, "max-time", 0));
    uint64_t seed = 0;
    bool goes_on =
        cli_has(cli, "out") && !cli_has(cli, "overwrite") && study_folder_seed(cli_text(cli, "out"), &seed);
    StudyDesign design;
    if (!study_design_read(cli, goes_on ? &seed : NULL, &design))
        return EXIT_FAULT;
    Study *study = arena_adopt(cli->arena, study_new(&design, cli->diags), (GDestroyNotify)study_free);
    if (!study)
        return EXIT_FAULT;
    json_auto_t *identity = study_identity(&design);
    part.identity = identity;
    if (cli_has(cli, "dry-run"))
        return !cli_has(cli, "out") ||
                       study_folder_available(cli->outputs, cli_text(cli, "out"), &part, cli->diags)
                   ? EXIT_DONE
                   : EXIT_FAULT;
    StudyFolder *folder = open_folder(
        cli, arena_printf(cli->arena, "%s-study", study_design_stem(cli->arena, cli_operand(cli, 0))), &part);
    return folder && run_pending(cli, study, folder) ? conclude(cli, folder, format) : EXIT_FAULT;
}

const Command study_command = {
    .name = "study",
    .operands = "GENERATOR",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .about = "Fit models to many simulated data sets, and tabulate bias and coverage",
    .example =
        "bcpc study cohort --observe id,t,y1,y2 --fit smooth_polynomial --prior scenario1 --replications 100",
    .options = (const Option *const[]){generator_options, design_options, own_options, engine_options,
                                       plan_options, thread_options, format_options, figure_options, NULL},
    .run = run_study,
};
