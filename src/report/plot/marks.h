/* marks.h: a figure as JSON, for a client that draws it itself. docs/reports.md gives the members. */
#pragma once

#include "report/plot/figure.h"

#include <jansson.h>

json_t *marks_of_figure(const Figure *figure, const char *name);
