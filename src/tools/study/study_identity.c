/* Files count by their content and not their paths, which differ from one machine to the next. */
#include "tools/study/study.h"

static json_t *describe_sources(const Source *sources, size_t count)
{
    json_t *list = json_array();
    for (size_t k = 0; sources && k < count; k++) {
        const Source *source = &sources[k];
        g_autofree char *digest =
            g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)source->text, source->length);
        json_array_append_new(list,
                              settings_text(g_str_has_prefix(source->name, "--") ? source->text : digest));
    }
    return list;
}

static json_t *describe_names(const char *const *names)
{
    json_t *list = json_array();
    while (*names)
        json_array_append_new(list, settings_text(*names++));
    return list;
}

static json_t *describe_model(const StudyModel *model)
{
    const ModelInputs *inputs = &model->inputs;
    return json_pack("{so so so so so}", "label", settings_text(model->label), "model",
                     describe_sources(inputs->model, 1), "set",
                     describe_sources(inputs->sets, inputs->set_count), "prior",
                     describe_sources(inputs->priors, inputs->prior_count), "monitor",
                     describe_sources(model->monitor, 1));
}

static json_t *describe_run(const Run *run)
{
    json_t *checksums = json_array();
    for (uint32_t c = 0; run && c < run->unknowns->chains; c++)
        json_array_append_new(checksums,
                              json_integer((json_int_t)(draws_file(run->unknowns, c)->checksum >> 1)));
    return checksums;
}

json_t *study_identity(const StudyDesign *design)
{
    const ModelInputs *generator = &design->generator.model;
    const SamplerOptions *sampler = &design->fit.sampler;
    json_t *models = json_array();
    for (size_t m = 0; m < design->model_count; m++)
        json_array_append_new(models, describe_model(&design->models[m]));
    const struct {
        const char *name;
        json_t *value;
    } members[] = {
        {"version of bcpc", json_string(BCPC_VERSION)},
        {"generator", describe_sources(generator->model, 1)},
        {"fitted run", describe_run(design->generator.run)},
        {"--data", describe_sources(generator->data, generator->data_count)},
        {"--set", describe_sources(generator->sets, generator->set_count)},
        {"--where", describe_sources(generator->where, 1)},
        {"--prior", describe_sources(generator->priors, generator->prior_count)},
        {"--dialect", json_string(dialect_names[generator->dialect])},
        {"--observe", describe_names(design->generator.observed)},
        {"--redraw", describe_names(design->generator.redrawn)},
        {"--fit", models},
        {"--seed", json_integer((json_int_t)sampler->seed)},
        {"--chains", json_integer(sampler->chains)},
        {"--warmup", json_integer((json_int_t)sampler->warmup)},
        {"--without", json_integer(sampler->without)},
        {"--iter", json_integer((json_int_t)design->fit.iterations)},
        {"--max-iter", json_integer((json_int_t)design->max_iterations)},
        {"--ess", json_real(design->fit.ess)},
    };
    json_t *identity = json_object();
    for (size_t k = 0; k < G_N_ELEMENTS(members); k++)
        json_object_set_new(identity, members[k].name, members[k].value);
    if (design->fit.level != USUAL_LEVEL)
        json_object_set_new(identity, "--level", json_real(design->fit.level));
    if (design->generator.subjects > 0)
        json_object_set_new(identity, "--subjects", json_integer(design->generator.subjects));
    return identity;
}
