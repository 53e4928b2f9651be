/* feedback.h: outcomes on which other outcomes depend, as in an autoregression.
 *
 * To leave one out, its value must become unknown wherever it is read. That takes the *open* graph, in which
 * each such outcome is an unknown whose draws all equal its observed value. */
#pragma once

#include "integrate/sample.h"
#include "tools/compare/cases.h"

typedef struct Feedback Feedback;

/* NULL if the likelihood reads no outcome. `inputs` are the model's. It lives in the arena. */
Feedback *feedback_new(Arena *arena, const ModelInputs *inputs, const Model *model, const Sample *posterior);

/* Sets the link of each case on which another depends. Returns why that cannot be done, or NULL. */
const char *feedback_link(Feedback *feedback, GArray *cases);

/* The open graph's slot for a slot of the model's own. */
Slot feedback_slot(const Feedback *feedback, Slot slot);
/* The posterior, or its SAMPLE_NUMERIC_DRAWS, in the open graph. NULL until some case has a link. */
const Sample *feedback_sample(const Feedback *feedback, const Sample *sample);
/* Likewise a few draws in which the outcomes are predicted, to steer an integral over them. */
const Sample *feedback_pilot(const Feedback *feedback);
