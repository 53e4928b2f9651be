#include "cli/figures.h"

#include "report/svg.h"
#include "run/output.h"

const Option figure_options[] = {{"figure", "FILE.svg", "also draw the result", false}, {0}};

bool figures_has_ending(const char *path, const char *ending)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ending);
}

void figures_require_ending(Cli *cli, const char *option, const char *ending)
{
    const char *path = cli_text(cli, option);
    if (path && !figures_has_ending(path, ending))
        cli_misuse(cli, "--%s takes a file whose name ends in %s, not '%s'", option, ending, path);
}

bool figures_write(Cli *cli, const char *path, const GString *text)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return file_fault(cli->diags, "create", folder);
    return output_bytes(path, text->str, text->len, false, cli->diags);
}

bool figures_save(Cli *cli, const Figure *figure)
{
    if (!cli_has(cli, "figure"))
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    svg_write_figure(figure, text);
    return figures_write(cli, cli_text(cli, "figure"), text);
}
