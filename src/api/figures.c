#include "api/figures.h"

#include "report/plot/svg.h"

const bcpc_option figure_options[] = {{"figure", "FILE.svg", "also draw the result", false}, {0}};

bool figures_has_ending(const char *path, const char *ending)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ending);
}

void figures_require_ending(bcpc_job *job, const char *option, const char *ending)
{
    const char *path = option_text(job, option);
    if (path && !figures_has_ending(path, ending))
        job_misuse(job, "--%s takes a file whose name ends in %s, not '%s'", option, ending, path);
    else if (path)
        outputs_allow(job->outputs, path, job->diags);
}

bool figures_write(bcpc_job *job, const char *path, const GString *text)
{
    Output output;
    g_autofree char *folder = g_path_get_dirname(path);
    if (!outputs_make_folder(job->outputs, folder, job->diags) ||
        !output_create(&output, job->outputs, path, job->diags))
        return false;
    fwrite(text->str, 1, text->len, output.stream); /* output_close sees a failure */
    return output_close(&output, true, job->diags);
}

bool figures_save(bcpc_job *job, const Figure *figure)
{
    if (!option_has(job, "figure"))
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    svg_write_figure(figure, text);
    return figures_write(job, option_text(job, "figure"), text);
}
