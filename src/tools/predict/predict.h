/* predict.h: the outcomes of new rows, and the effects of new subjects, over a run's stored draws.
 *
 * This folder extends a run's model over rows that it has not seen. */
#pragma once

#include "output/export.h"
#include "output/table.h"
#include "tools/predict/newcomers.h"

typedef struct {
    uint32_t row; /* among the new ones, from 0 */
    Slot slot;
    const char *name;        /* without its row: "y", or "y[,2]" */
    const Statistics *mean;  /* of the outcome's mean; of any other node, of the node itself */
    const Statistics *value; /* of a new observation; NULL for a node that is no outcome */
} RowPrediction;

typedef struct {
    const Extension *extension;
    const RowPrediction *rows; /* row after row */
    size_t row_count;
    const char *const *node_names; /* of those that are not one a row */
    size_t node_count;
    const Statistics *node_statistics;
    Newcomers newcomers;
    NamedDraws draws; /* of all of these */
} Prediction;

/* Without `monitors`, the nodes are the new subjects' own. The result lives as long as the extension. */
bool predict(const Extension *extension, const SlotList *monitors, const SamplerOptions *options,
             double level, Prediction *prediction, Diags *diags);

Table *predict_row_table(const Prediction *prediction);
Table *predict_node_table(const Prediction *prediction);
