/* saver.h: keeps a run folder up to date with a fit. */
#pragma once

#include "store/settings.h"

typedef struct Saver Saver;

/* Both borrow the folder and the fit, whose draws go to the folder from now on. `command` is the
 * words that the user typed, ending in NULL. A new run's first checkpoint is made at once. */
Saver *saver_begin(Folder *folder, Fit *fit, const FitInputs *inputs, const Model *model,
                   char *const *command, Diags *diags);
Saver *saver_continue(Folder *folder, Fit *fit, json_t *manifest, char *const *command);
void saver_free(Saver *saver);

/* Adds to the seconds that the manifest gives for a stage. */
void saver_add_time(Saver *saver, const char *stage, double seconds);

/* Whether `period` seconds have passed since the last checkpoint, and many times what it took; or
 * whether one would free much of the disk. */
bool saver_due(const Saver *saver, double period);

/* Saves the fit as it stands, marked incomplete. */
bool saver_checkpoint(Saver *saver, Diags *diags);

/* Marks the last checkpoint with how the fit ended, and with its verdict if it has concluded. */
bool saver_finish(Saver *saver, FitStatus status, Diags *diags);
