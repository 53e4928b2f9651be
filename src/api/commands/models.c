#include "api/commands/commands.h"
#include "api/shipped.h"

#include <string.h>

/* With the comment that a model opens with, or a table's headings. */
static void list_models(bcpc_job *job)
{
    static const char *const headings[] = {"name", "about", NULL};
    Table *table = table_new(job->arena, headings);
    const Source *file = NULL;
    for (size_t k = 0; (file = shipped_at(k)); k++) {
        const char *line = file->text + strspn(file->text, "# ");
        table_add_text(table, shipped_name(job->arena, file));
        table_add_text(table, arena_printf(job->arena, "%s%.*s",
                                           g_str_has_suffix(file->name, ".csv") ? "Example data: " : "",
                                           (int)strcspn(line, "\n"), line));
    }
    job_table(job, table);
}

static bcpc_status run_models(bcpc_job *job)
{
    if (job->misused)
        return BCPC_MISUSE;
    if (job->operand_count == 0) {
        list_models(job);
        return BCPC_OK;
    }
    const Source *file = shipped_find(job->arena, job->operands[0], "is not a shipped file", job->diags);
    if (file)
        fputs(file->text, job->out);
    return file ? BCPC_OK : BCPC_FAULT;
}

const Command models_command = {
    .help.name = "models",
    .help.operands = "[NAME]",
    .help.about = "List the shipped models, priors and example data, or print one to copy",
    .help.example = "bcpc models broken_stick > mine.bcp",
    .options = (const bcpc_option *const[]){format_options, NULL},
    .run = run_models,
};
