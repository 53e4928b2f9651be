#include "cli/figures.h"

#include "report/plot/svg.h"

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
    else if (path)
        outputs_allow(cli->outputs, path, cli->diags);
}

bool figures_write(Cli *cli, const char *path, const GString *text)
{
    Output output;
    g_autofree char *folder = g_path_get_dirname(path);
    if (!outputs_make_folder(cli->outputs, folder, cli->diags) ||
        !output_create(&output, cli->outputs, path, cli->diags))
        return false;
    fwrite(text->str, 1, text->len, output.stream); /* output_close sees a failure */
    return output_close(&output, true, cli->diags);
}

bool figures_save(Cli *cli, const Figure *figure)
{
    if (!cli_has(cli, "figure"))
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    svg_write_figure(figure, text);
    return figures_write(cli, cli_text(cli, "figure"), text);
}
