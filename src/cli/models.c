#include "cli/commands.h"
#include "cli/shipped.h"

#include <string.h>

/* The comment that a model opens with, or a table's headings. */
static const char *first_line(Cli *cli, const char *path)
{
    const Source *source = source_load(cli->arena, path, cli->diags);
    if (!source)
        return "";
    const char *line = source->text + strspn(source->text, "# ");
    return arena_printf(cli->arena, "%s%.*s", g_str_has_suffix(path, ".csv") ? "Example data: " : "",
                        (int)strcspn(line, "\n"), line);
}

static void list_models(Cli *cli, TableFormat format)
{
    static const char *const headings[] = {"name", "about", NULL};
    const GArray *files = shipped_list(cli->arena);
    if (files->len == 0) {
        diag_error(
            cli->diags, SPAN_NONE,
            "the shipped models are neither in ../share/bcpc/models nor in ../models, seen from the program");
        return;
    }
    Table *table = table_new(cli->arena, headings);
    for (size_t k = 0; k < files->len; k++) {
        const Shipped *file = &g_array_index(files, Shipped, k);
        table_add_text(table, file->name);
        table_add_text(table, first_line(cli, file->path));
    }
    table_print(table, format, stdout);
}

static void print_model(Cli *cli, const char *name)
{
    const Source *source = shipped_load(cli->arena, name, "is not a shipped file", cli->diags);
    if (source)
        fputs(source->text, stdout);
}

static ExitStatus run_models(Cli *cli)
{
    TableFormat format = cli_format(cli);
    if (cli->misused)
        return EXIT_USAGE;
    if (cli_operand(cli, 0))
        print_model(cli, cli_operand(cli, 0));
    else
        list_models(cli, format);
    return diags_error_count(cli->diags) == 0 ? EXIT_DONE : EXIT_FAULT;
}

const Command models_command = {
    .name = "models",
    .operands = "[NAME]",
    .most_operands = 1,
    .about = "List the shipped models, priors and example data, or print one to copy",
    .example = "bcpc models broken_stick > mine.bcp",
    .options = (const Option *const[]){format_options, NULL},
    .run = run_models,
};
