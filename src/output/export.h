/* export.h: draws as text for other programs. */
#pragma once

#include "sample/draws.h"
#include "stats/diagnostics.h"
#include "store/output.h"

typedef struct {
    const Draws *draws;
    const char *const *names;
    const Statistics *statistics; /* each column's sd sets its digits */
} NamedDraws;

/* As R's posterior package has them. False on a fault, or if it is stopped. */
bool export_csv(const NamedDraws *named, FILE *out, StopFlag stop, Diags *diags);
bool export_csv_file(const NamedDraws *named, const char *path, Outputs *outputs, Diags *diags);

/* STEMindex.txt and STEMchain1.txt, STEMchain2.txt..., as JAGS names them. An older export's further
 * chains are removed. */
bool export_coda(const NamedDraws *named, uint64_t warmup, const char *stem, Outputs *outputs, Diags *diags);
