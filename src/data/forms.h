/* forms.h: one reader for each form of data file. Private to src/data.
 *
 * Each returns NULL after reporting a fault. Text has been through file_decode. */
#pragma once

#include "data/dataset.h"
#include "diag/file.h"

typedef struct {
    Arena *arena;   /* holds the dataset */
    Arena *scratch; /* freed when the file has been read */
    const char *name;
    Dialect dialect; /* the user's choice */
    Diags *diags;
    bool format_1; /* see data_read_format_1 */
} Reading;

typedef enum { PACKAGE_SPSS, PACKAGE_STATA, PACKAGE_SAS } StatisticsPackage;

Dataset *read_delimited(const Reading *reading, Bytes text);
Dataset *read_rectangular(const Reading *reading, Bytes text);
Dataset *read_r_data(const Reading *reading, Bytes text);
Dataset *read_json(const Reading *reading, Bytes text);
Dataset *read_workbook(const Reading *reading, Bytes bytes);
Dataset *read_package_file(const Reading *reading, Bytes bytes, StatisticsPackage package);

/* Copies a list of DataArray into a dataset. */
Dataset *dataset_new(const Reading *reading, const GArray *arrays);

/* Reports the fault if a file holds more than LIMIT_DATA_VALUES. */
bool within_value_limit(const Reading *reading, double value_count);

/* Fills `to`, first index fastest, from items whose last index runs fastest. */
void reorder_from_row_major(void *to, const void *from, size_t item_size, const DataArray *shape);
