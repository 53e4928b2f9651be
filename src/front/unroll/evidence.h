/* evidence.h: the data behind a fault, traced through the formulas that brought them there. */
#pragma once

#include "front/eval/evaluator.h"

/* Adds the notes that fault_note_data has asked for. */
void evidence_add_notes(Evaluator *ev);
