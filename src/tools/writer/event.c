#include "tools/writer/parts.h"

void event_write_data(Script *s)
{
    const Recipe *recipe = s->recipe;
    const char *time = script_operand(s, recipe->event_time), *event = script_operand(s, recipe->event);
    script_blank(s);
    script_line(s, "# Where the event was not seen, it is known only to come after the end.");
    script_line(s, "end <- per(subject, %s)", script_quote(s, recipe->event_time));
    script_line(s, "event <- per(subject, %s)", script_quote(s, recipe->event));
    script_line(s, "event.time <- ifelse(event, end, NA)");
    script_line(s, "event.checked <- stopifnot(%s == 0 || %s == 1) * stopifnot(!is.na(event[subject]))",
                event, event);
    script_line(s, "end.checked <- stopifnot(%s > 0) * stopifnot(!is.na(end[subject]))", time);
    script_line(s, "log.mean <- mean(log(end))");
    script_line(s, "log.sd <- sd(log(end))");
    if (!recipe->entry)
        return;
    const char *entry = script_operand(s, recipe->entry);
    script_line(s, "entry <- per(subject, %s)", script_quote(s, recipe->entry));
    script_line(s, "entry.checked <- stopifnot(%s >= 0 && %s <= %s) * stopifnot(!is.na(entry[subject]))",
                entry, entry, time);
    script_line(s, "entered <- rep(1, subjects)");
}

/* Of the change points' part in the log time. */
static const char *variance_of_link(const Script *s)
{
    uint32_t count = s->recipe->outcome_count;
    if (count == 1 || s->recipe->correlate == CORRELATE_NONE)
        return "sum((event.link * sd.change)^2)";
    const char *places = NULL;
    for (uint32_t k = 1; k <= count; k++)
        places = script_format(s, "%s%s%u", places ? places : "", places ? ", " : "", 4 * k);
    return script_format(s, "sum(covariance(event.link * sd.change, %s))",
                         s->recipe->correlate == CORRELATE_ALL
                             ? script_format(s, "cor.all[c(%s), c(%s)]", places, places)
                             : "cor.change");
}

void event_write_subject(Script *s)
{
    const Recipe *recipe = s->recipe;
    bool linked = recipe_changes(recipe), gated = linked && recipe->changes_if;
    const char *gate = gated ? "case[i] * " : "";
    const char *link = recipe->outcome_count > 1 ? "inprod(event.link, own.change[i, ] - usual.change[i, ])"
                                                 : "event.link * (own.change[i] - usual.change[i])";
    script_blank(s);
    script_line(
        s, linked
               ? "# The log time of the event is normal, and moves with how late the subject's change comes."
               : "# The log time of the event is normal.");
    script_line(s, "usual.event[i] <- event.level%s%s", gated ? " + event.case * case[i]" : "",
                effects_of_terms(s, recipe->event_terms, "i", "effect.event[]"));
    script_line(s, "event.time[i] ~ dlnorm(usual.event[i]%s, sd = sd.event) C(end[i], )",
                linked ? script_format(s, " + %s%s", gate, link) : "");
    if (!recipe->entry)
        return;
    script_line(s, "# Only those who lasted until entry are seen, so divide by the chance of that, whatever "
                   "their own effects.");
    script_line(s, "event.lasted[i] <- ifelse(entry[i] > 0, phi((usual.event[i] - log(entry[i])) / %s), 1)",
                linked ? script_format(s, "sqrt(sd.event^2 + %svar.linked)", gate) : "sd.event");
    script_line(s, "entered[i] ~ dloglik(-log(event.lasted[i]))");
}

void event_write_priors(Script *s)
{
    const Recipe *recipe = s->recipe;
    script_line(s, "event.level ~ dnorm(log.mean, sd = 10 * log.sd)");
    parts_write_sd(s, "sd.event", "2 * log.sd");
    if (recipe->event_terms) {
        const char *x = effects_matrix(s, recipe->event_terms);
        script_line(s, "for (m in 1:ncol(%s)) { effect.event[m] ~ dnorm(0, sd = 5 * log.sd / %s.sd[m]) }", x,
                    x);
    }
    if (!recipe_changes(recipe))
        return;
    if (recipe->changes_if)
        script_line(s, "event.case ~ dnorm(0, sd = 10 * log.sd)");
    script_each_outcome(s);
    script_line(s, "event.link@k ~ dnorm(0, sd = 10 * log.sd / change.unit)  # for each unit by which the "
                   "change is late");
    script_end_outcomes(s);
    if (recipe->entry)
        script_line(s, "var.linked <- %s", variance_of_link(s));
}
