#include "api/commands/commands.h"

#include "api/steps.h"
#include "diag/suggest.h"

#include <string.h>

static const Command *const commands[] = {
    &new_command,         &fit_command,     &resume_command,  &findings_command, &summary_command,
    &sensitivity_command, &predict_command, &check_command,   &explain_command,  &models_command,
    &columns_command,     &graph_command,   &report_command,  &export_command,   &simulate_command,
    &study_command,       &compare_command, &profile_command,
};

const bcpc_command *bcpc_command_at(size_t index)
{
    return index < G_N_ELEMENTS(commands) ? &commands[index]->help : NULL;
}

bcpc_job *bcpc_new(const char *command, bcpc_listener *listener, void *context)
{
    if (!command)
        return job_new(&steps_command, listener, context);
    Suggestion nearest = suggestion_for(command);
    for (size_t k = 0; k < G_N_ELEMENTS(commands); k++) {
        if (strcmp(commands[k]->help.name, command) == 0)
            return job_new(commands[k], listener, context);
        suggestion_offer(&nearest, commands[k]->help.name);
    }
    bcpc_job *job = job_new(&steps_command, listener, context);
    if (nearest.name)
        job_misuse(job, "there is no command '%s'; did you mean %s?", command, nearest.name);
    else
        job_misuse(job, "there is no command '%s'", command);
    job_flush(job);
    return job;
}

bcpc_status bcpc_run(bcpc_job *job)
{
    if (!job->misused && (!job->command->run || job->outputs)) {
        diag_error(job->diags, SPAN_NONE, "bcpc_run needs a job that names a command, and has not run");
        return job_return(job, BCPC_MISUSE);
    }
    return job_return(job, options_close(job) ? job->command->run(job) : BCPC_FAULT);
}
