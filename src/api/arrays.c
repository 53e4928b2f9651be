/* Arrays from a client's memory. They are written as R would write them, so that they meet the same reader as
 * a file, and a run stores them as it would a file's. */
#include "api/job.h"

#include "diag/limits.h"

#include <math.h>

static void append_quoted(GString *text, const char *words)
{
    g_string_append_c(text, '"');
    for (const char *c = words; *c; c++) {
        if (*c == '"' || *c == '\\' || *c == '\n')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *c == '\n' ? 'n' : *c);
    }
    g_string_append_c(text, '"');
}

static void append_element(GString *text, const bcpc_array *array, size_t k)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (array->texts ? !array->texts[k] : isnan(array->numbers[k]))
        g_string_append(text, "NA");
    else if (array->texts)
        append_quoted(text, array->texts[k]);
    else if (isinf(array->numbers[k]))
        g_string_append(text, array->numbers[k] > 0 ? "Inf" : "-Inf");
    else
        g_string_append(text, g_ascii_dtostr(digits, sizeof digits, array->numbers[k]));
}

/* 0 if it is ill formed. */
static size_t length_of(const bcpc_array *array)
{
    if (!array->name || !array->numbers == !array->texts || (array->rank > 0 && !array->dims))
        return 0;
    double length = 1;
    for (size_t d = 0; d < array->rank; d++)
        length *= (double)array->dims[d];
    return length <= LIMIT_DATA_VALUES ? (size_t)length : 0;
}

static void append_array(GString *text, const bcpc_array *array)
{
    append_quoted(text, array->name);
    g_string_append(text, array->rank > 1 ? " = structure(c(" : array->rank > 0 ? " = c(" : " = ");
    for (size_t k = 0, length = length_of(array); k < length; k++)
        append_element(g_string_append(text, k == 0 ? "" : k % 8 == 0 ? ",\n" : ", "), array, k);
    for (size_t d = 0; array->rank > 1 && d < array->rank; d++)
        g_string_append_printf(text, d == 0 ? "), dim = c(%zu" : ", %zu", array->dims[d]);
    g_string_append(text, array->rank > 1 ? "))" : array->rank > 0 ? ")" : "");
}

bcpc_status bcpc_attach_arrays(bcpc_job *job, const char *name, const bcpc_array *arrays, size_t count,
                               bool is_table)
{
    g_autoptr(GString) text = g_string_new("structure(list(");
    for (size_t k = 0; k < count && !job->misused; k++) {
        const bcpc_array *array = &arrays[k];
        if (length_of(array) == 0)
            job_misuse(job, "array %zu needs a name, and from 1 to %d numbers or texts", k + 1,
                       LIMIT_DATA_VALUES);
        else if (is_table && (array->rank == 0 || array->dims[0] != arrays->dims[0]))
            job_misuse(job, "the columns of a table need the same number of rows, but %s differs",
                       array->name);
        else
            append_array(g_string_append(text, k > 0 ? ",\n" : ""), array);
    }
    g_string_append(text, is_table ? "), row.names = NA)\n" : "))\n");
    return bcpc_attach(job, name, text->str, text->len);
}
