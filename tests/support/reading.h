/* reading.h: what the data readers make of a file, as text that a test can compare. */
#pragma once

#include "data/read.h"
#include "diag/file.h"

/* One line an array, "name[dims] values", with each text in quotes after its value. An array with a fault
 * shows that in place of its values. A file that is refused shows the diagnostics. Free it with g_free. */
char *describe_dataset(const Dataset *dataset, Diags *diags);
char *describe_bytes(const char *bytes, size_t length, bool format_1);
char *describe_sample(const char *name, bool format_1); /* of tests/data/forms */
char *describe_data(const char *text, Dialect dialect);

Bytes sample_bytes(const char *name); /* free its data with g_free */

void expect_description(char *got, const char *wanted); /* frees `got`; * in `wanted` stands for any text */
void expect_data(const char *text, const char *description);
void expect_data_fault(const char *text, const char *words);
