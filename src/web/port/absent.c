/* This folder builds the library for WebAssembly. Here is what stands in for the parts that are left out. */
#include "data/forms.h"

Dataset *read_workbook(const Reading *reading, G_GNUC_UNUSED Bytes bytes)
{
    diag_file_error(reading->diags, reading->name, 0,
                    "the page cannot read a workbook or a zip file; in Excel, save the sheet as CSV UTF-8");
    return NULL;
}

Dataset *read_package_file(const Reading *reading, G_GNUC_UNUSED Bytes bytes,
                           G_GNUC_UNUSED StatisticsPackage package)
{
    diag_file_error(
        reading->diags, reading->name, 0,
        "the page cannot read the files of SPSS, Stata or SAS; export the data from there as CSV");
    return NULL;
}
