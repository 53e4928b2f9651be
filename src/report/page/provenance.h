/* provenance.h: the parts of a report that say what was fitted to what. */
#pragma once

#include "report/page/fitted.h"
#include "report/page/page.h"

/* Whether two runs had the same files, --set and --where. */
bool provenance_same_data(const Fitted *a, const Fitted *b);

/* Which rows were used, dropped or missing. */
void provenance_write_data(Page *page, const Fitted *fitted);

/* The commands and the texts that make the run again. */
void provenance_write_recipe(Page *page, const Fitted *fitted);
