/* commands.h: the commands, each defined in the file of its name. commands.c lists them. This folder
 * turns a job's options into calls of the tools, and their results into events. */
#pragma once

#include "api/options.h"

extern const Command new_command;
extern const Command fit_command;
extern const Command resume_command;
extern const Command findings_command;
extern const Command summary_command;
extern const Command sensitivity_command;
extern const Command predict_command;
extern const Command check_command;
extern const Command explain_command;
extern const Command graph_command;
extern const Command report_command;
extern const Command models_command;
extern const Command export_command;
extern const Command simulate_command;
extern const Command study_command;
extern const Command compare_command;
extern const Command profile_command;
extern const Command columns_command;
