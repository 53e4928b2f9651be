/* sas_deleted.h: the rows that SAS has marked as deleted but left in the file, which libreadstat gives as
 * data. */
#pragma once

#include "data/forms.h"

/* A bool for each row from the first, as far as any is deleted. NULL after reporting that the marks cannot
 * be found, as in a compressed file. A file too damaged to say has none, and is left to libreadstat. */
const GArray *sas_deleted_rows(const Reading *reading, Bytes bytes);
