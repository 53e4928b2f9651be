#include "api/commands/commands.h"
#include "diag/text.h"
#include "tools/writer/writer.h"

#include <string.h>

static const bcpc_option own_options[] = {
    {"id", "COLUMN", "the column that tells the subjects apart", false},
    {"time", "EXPR", "the time of each visit", false},
    {"outcome", "EXPR", "what was measured", true},
    {"curve", "NAME", "broken_stick (the default), bacon_watts, smooth_polynomial, line or quadratic", false},
    {"covariates", "TERMS", "terms on the level, the slopes and the change point, as 'age0 + sex * site'",
     false},
    {"on-level", "TERMS", "terms on the level", false},
    {"on-slope", "TERMS", "terms on the slopes", false},
    {"on-change", "TERMS", "terms on the change point; also on the level and slopes, unless those are given",
     false},
    {"each-visit", "TERMS", "terms that vary between visits, as 'first_visit(ID, age)'", false},
    {"family", "[OUTCOME=]NAME", "normal (the default), t, ordinal or binomial:N", true},
    {"ceiling", "[OUTCOME=]X", "the top score, at which the true one may be higher", true},
    {"floor", "[OUTCOME=]X", "the bottom score, at which the true one may be lower", true},
    {"correlate", "NAME", "which effects correlate: outcome (the default), paper, all or none", false},
    {"changes-if", "EXPR", "1 for the cases, who change, and 0 for the controls, who do not", false},
    {"align", "COLUMN", "the time from which a subject's change point is measured", false},
    {"event", "'TIME, EXPR'", "a joint model: EXPR is 1 for an event at TIME, and 0 for censoring there",
     false},
    {"entry", "TIME", "when each subject came under observation for that event", false},
    {0}};

static const char *command_line(const bcpc_job *job)
{
    GString *line = text_new(job->arena, "bcpc");
    for (char *const *word = job_words(job) + 1; *word; word++)
        text_append_word(line, *word);
    return g_strdelimit(line->str, "\n\r", ' ');
}

static bcpc_status run_new(bcpc_job *job)
{
    RecipeOptions options = {.id = option_text(job, "id"),
                             .time = option_text(job, "time"),
                             .covariates = option_text(job, "covariates"),
                             .terms = {option_text(job, "on-level"), option_text(job, "on-slope"),
                                       option_text(job, "on-change"), option_text(job, "each-visit")},
                             .changes_if = option_text(job, "changes-if"),
                             .align = option_text(job, "align"),
                             .event = option_text(job, "event"),
                             .entry = option_text(job, "entry"),
                             .outcomes = option_texts(job, "outcome"),
                             .families = option_texts(job, "family"),
                             .ceilings = option_texts(job, "ceiling"),
                             .floors = option_texts(job, "floor"),
                             .curve = option_choice(job, "curve", recipe_curve_names, CURVE_BROKEN_STICK),
                             .correlate =
                                 option_choice(job, "correlate", recipe_correlate_names, CORRELATE_OUTCOME)};
    if (!options.id || !options.time || !*options.outcomes)
        job_misuse(job, "new needs --id COLUMN, --time EXPR and at least one --outcome EXPR");
    const Recipe *recipe = job->misused ? NULL : recipe_read(job->arena, &options, job->diags);
    if (recipe)
        fputs(writer_model(job->arena, recipe, command_line(job)), job->out);
    return recipe ? BCPC_OK : BCPC_MISUSE;
}

const Command new_command = {
    .help.name = "new",
    .help.operands = "",
    .help.about = "Print a model of a cohort, to fit as it is or to edit",
    .help.example = "bcpc new --id ID --time age --outcome MMSE --covariates 'CEP + male' > decline.bcp",
    .options = (const bcpc_option *const[]){own_options, NULL},
    .run = run_new,
};
