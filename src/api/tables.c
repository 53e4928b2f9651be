/* A table, as clients read it. */
#include "api/job.h"

#include <math.h>

G_STATIC_ASSERT((int)BCPC_CSV == FORMAT_CSV && (int)BCPC_JSON == FORMAT_JSON &&
                (int)BCPC_MARKDOWN == FORMAT_MARKDOWN);

size_t bcpc_table_rows(const Table *table)
{
    return table->cells->len / table->width;
}

size_t bcpc_table_columns(const Table *table)
{
    return table->width;
}

const char *bcpc_table_heading(const Table *table, size_t column)
{
    return column < table->width ? table->headings[column] : NULL;
}

static TableCell cell_or_missing(const Table *table, size_t row, size_t column)
{
    bool inside = row < bcpc_table_rows(table) && column < table->width;
    return inside ? g_array_index(table->cells, TableCell, row * table->width + column)
                  : (TableCell){.number = NAN};
}

const char *bcpc_table_text(const Table *table, size_t row, size_t column)
{
    return cell_or_missing(table, row, column).text;
}

double bcpc_table_number(const Table *table, size_t row, size_t column)
{
    TableCell cell = cell_or_missing(table, row, column);
    return cell.text ? NAN : cell.number;
}

void bcpc_table_write(const Table *table, bcpc_format format, FILE *out)
{
    table_print(table, (TableFormat)format, out);
}
