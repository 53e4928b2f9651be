#include "api/commands/commands.h"
#include "api/inputs.h"
#include "data/read.h"

#include <math.h>

static const char *content_of(const DataArray *array)
{
    if (array->unusable)
        return "unusable";
    if (array->fault || array->meaning == MEANING_CODE)
        return "text";
    return array->meaning == MEANING_DATE ? "dates" : "numbers";
}

static bcpc_status run_columns(bcpc_job *job)
{
    static const char *const headings[] = {"name", "content", "values", "missing", "distinct", NULL};
    const Source *file = job->misused ? NULL : inputs_file(job, job->operands[0]);
    const Dataset *data =
        file ? data_read_bytes(job->arena, file->name, file->text, file->length, DIALECT_UNKNOWN, job->diags)
             : NULL;
    if (!data)
        return BCPC_FAULT;
    Table *table = table_new(job->arena, headings);
    for (const DataArray *array = data->arrays; array < data->arrays + data->count; array++) {
        bool is_read = !array->unusable && (array->texts || !array->fault);
        double missing = 0;
        for (uint32_t k = 0; is_read && k < array->length; k++)
            missing += array->fault ? !array->texts[k] : isnan(array->values[k]) != 0;
        table_add_text(table, array->name);
        table_add_text(table, content_of(array));
        TABLE_ADD_NUMBERS(table, 1, array->length, is_read ? missing : NAN,
                          is_read ? (double)data_count_distinct(array) : NAN);
    }
    job_table(job, table);
    return BCPC_OK;
}

const Command columns_command = {
    .help.name = "columns",
    .help.operands = "FILE",
    .help.about = "List what a data file holds, as it is read",
    .help.example = "bcpc columns visits.csv",
    .options = (const bcpc_option *const[]){format_options, NULL},
    .run = run_columns,
};
