/* writer.h: the text of a model of a cohort. This folder writes it, as a person would, and reads no data. */
#pragma once

#include "tools/writer/recipe.h"

/* `command` is one line, for the heading. */
const char *writer_model(Arena *arena, const Recipe *recipe, const char *command);
