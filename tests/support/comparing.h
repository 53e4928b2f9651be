/* comparing.h: reads the tables that compare writes. */
#pragma once

#include "tests/support/program.h"

/* In CSV, the number under a heading in the row that starts with `row`, which may span several fields. */
double csv_under(const char *csv, const char *row, const char *heading);

/* Fits a model's text to a data file, with more options, into a run of that name. */
void desk_fit(Desk *desk, const char *name, const char *model, const char *options);
