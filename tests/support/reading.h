/* reading.h: what the data readers make of a file, as text that a test can compare. */
#pragma once

#include "data/read.h"

/* One line an array, "name[dims] values", with each text in quotes after its value. An array with a fault
 * shows that in place of its values. A file that is refused shows the diagnostics. Free it with g_free. */
char *describe_dataset(const Dataset *dataset, Diags *diags);
char *describe_data(const char *text, Dialect dialect);

void expect_data(const char *text, const char *description);
void expect_data_fault(const char *text, const char *words);
