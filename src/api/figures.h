/* figures.h: the files of commands that draw. A file's name must end as its kind does, so that a slip of the
 * hand cannot put a drawing in the place of a model or its data. */
#pragma once

#include "api/options.h"
#include "report/plot/figure.h"

extern const bcpc_option figure_options[]; /* --figure */

bool figures_has_ending(const char *path, const char *ending); /* in any case */

/* Reports wrong usage if the option is given and its value ends otherwise, and a fault if that file may not
 * be written. */
void figures_require_ending(bcpc_job *job, const char *option, const char *ending);

/* It makes the folders on the way. */
bool figures_write(bcpc_job *job, const char *path, const GString *text);

/* To the file that --figure names, if any. */
bool figures_save(bcpc_job *job, const Figure *figure);
