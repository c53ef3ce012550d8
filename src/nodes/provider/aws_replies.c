#include "nodes/provider/aws_replies.h"

#include "nodes/provider/provider.h"
#include "nodes/provider/xml.h"

#define ID_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
#define ID_PREFIX "aws:///"
#define OVERRIDES "MixedInstancesPolicy.LaunchTemplate.Overrides"

const char *aws_instance_id(const char *provider_id)
{
    if (!str_starts(provider_id, ID_PREFIX))
        return NULL;
    const char *zone = provider_id + strlen(ID_PREFIX), *slash = zone + strspn(zone, ID_CHARACTERS);
    if (slash == zone || *slash != '/')
        return NULL;
    const char *id = slash + 1;
    return *id && !id[strspn(id, ID_CHARACTERS)] ? id : NULL;
}

static const char *template_name(const json_t *specification)
{
    return str_or(json_str(specification, "LaunchTemplateName"),
                  json_text(specification, "LaunchTemplateId"));
}

/* A name may have been used again for a new template, so it counts only where an id is missing. */
static bool same_template(const json_t *a, const json_t *b)
{
    const char *key =
        str_empty(json_str(a, "LaunchTemplateId")) || str_empty(json_str(b, "LaunchTemplateId"))
            ? "LaunchTemplateName"
            : "LaunchTemplateId";
    return !str_empty(json_str(a, key)) && str_eq(json_str(a, key), json_str(b, key));
}

/* Each template that the group may launch from. */
static json_t *templates_of(const json_t *group)
{
    const json_t *mixed = json_at(group, "MixedInstancesPolicy.LaunchTemplate");
    const json_t *overrides = json_at(mixed, "Overrides");
    json_t *templates = json_array();
    if (json_is_object(json_at(group, "LaunchTemplate")))
        json_array_append(templates, json_at(group, "LaunchTemplate"));
    for (size_t i = 0; i <= json_array_size(overrides); i++) {
        json_t *template =
            json_at(i ? json_array_get(overrides, i - 1) : mixed, "LaunchTemplateSpecification");
        if (json_is_object(template))
            json_array_append(templates, template);
    }
    return templates;
}

const char *aws_version_named(const json_t *specification)
{
    return str_or(json_str(specification, "Version"), "$Default");
}

static bool overrides_image(const json_t *group)
{
    size_t i;
    const json_t *override;
    json_array_foreach (json_at(group, OVERRIDES), i, override)
        if (!str_empty(json_str(override, "ImageId")))
            return true;
    return false;
}

const json_t *aws_only_template(const json_t *group)
{
    AUTO_JSON json_t *templates = templates_of(group);
    return json_array_size(templates) == 1 && !overrides_image(group) ? json_array_get(templates, 0)
                                                                      : NULL;
}

bool aws_follows_latest(const json_t *group, const json_t *specification)
{
    AUTO_JSON json_t *templates = templates_of(group);
    size_t i;
    const json_t *template;
    json_array_foreach (templates, i, template)
        if (same_template(template, specification) &&
            str_eq(aws_version_named(template), "$Latest"))
            return true;
    return false;
}

static const char *image_of(const json_t *version)
{
    return json_str(version, "launchTemplateData.imageId");
}

/* An image can change while the template's version stays: by an override, or in Systems Manager. */
static char *image_out_of_date(const json_t *group, const json_t *instance, const json_t *template,
                               const AwsLookups *lookups)
{
    const char *named = aws_version_named(template), *has = json_str(instance, "ImageId");
    const char *usual = image_of(lookups->version(lookups->context, template, named, false));
    if (str_starts(usual, "resolve:ssm:"))
        usual = image_of(lookups->version(lookups->context, template, named, true));
    else if (str_empty(has) && !overrides_image(group))
        return NULL;
    has = str_empty(has) ? lookups->image(lookups->context, instance) : has;
    const char *wants = NULL;
    size_t i;
    const json_t *override;
    json_array_foreach (json_at(group, OVERRIDES), i, override) {
        const char *type = json_str(override, "InstanceType");
        if (type && !str_eq(type, json_str(instance, "InstanceType")))
            continue;
        wants = str_or(json_str(override, "ImageId"), usual);
        if (!wants || str_eq(wants, has))
            return NULL;
    }
    wants = wants ?: usual;
    return str_empty(has) || !wants || str_eq(wants, has)
               ? NULL
               : xasprintf("the group launches image %s, and the instance has %s", wants, has);
}

static char *template_out_of_date(const json_t *group, const json_t *instance,
                                  const AwsLookups *lookups)
{
    AUTO_JSON json_t *templates = templates_of(group);
    const json_t *own = json_at(instance, "LaunchTemplate"), *template;
    int64_t has = 0, wants = 0;
    size_t i;
    json_array_foreach (templates, i, template) {
        if (!same_template(template, own))
            continue;
        const char *named = aws_version_named(template);
        if (!str_to_int(json_text(own, "Version"), &has) ||
            (!str_to_int(named, &wants) &&
             !str_to_int(json_text(lookups->version(lookups->context, template, named, false),
                                   "versionNumber"),
                         &wants)))
            return NULL;
        if (wants == has)
            return image_out_of_date(group, instance, template, lookups);
    }
    if (wants)
        return xasprintf("launch template %s is at version %lld, and the instance has %lld",
                         template_name(own), (long long)wants, (long long)has);
    return json_array_size(templates) == 0
               ? NULL
               : xasprintf("the group launches from template %s, and the instance came from %s",
                           template_name(json_array_get(templates, 0)),
                           str_or(template_name(own), "none"));
}

char *aws_out_of_date(const json_t *group, const json_t *instance, const AwsLookups *lookups)
{
    const char *wanted = json_text(group, "LaunchConfigurationName");
    const char *own = json_text(instance, "LaunchConfigurationName");
    if (str_empty(wanted))
        return template_out_of_date(group, instance, lookups);
    return str_eq(wanted, own)
               ? NULL
               : xasprintf("the group has launch configuration %s, and the instance has %s", wanted,
                           str_or(own, "none"));
}

static char *find_obstacle(const json_t *group)
{
    static const char *const needed[] = {"Launch", "AddToLoadBalancer"};
    if (json_find(json_at(group, "Tags"), "Key", "eks:nodegroup-name"))
        return xstrdup(MANAGED_BY_EKS);
    for (size_t i = 0; i < COUNT(needed); i++)
        if (json_find(json_at(group, "SuspendedProcesses"), "ProcessName", needed[i]))
            return xasprintf("its process %s is suspended, so a detached instance could be neither "
                             "replaced nor attached again; resume that process",
                             needed[i]);
    return NULL;
}

static bool read_member(const json_t *instance, CloudGroup *group, Err *err)
{
    AUTO_FREE char *id = xasprintf(ID_PREFIX "%s/%s", json_text(instance, "AvailabilityZone"),
                                   json_text(instance, "InstanceId"));
    if (!aws_instance_id(id))
        return err_set(err, "an instance has a bad InstanceId or AvailabilityZone");
    int64_t weight;
    if (!str_to_int(str_or(json_str(instance, "WeightedCapacity"), "1"), &weight) || weight < 0 ||
        weight > INT32_MAX)
        return err_set(err, "an instance has a bad WeightedCapacity");
    const char *state = json_text(instance, "LifecycleState");
    cloud_add_instance(group, id, state, cloud_stage_of(state), weight);
    return true;
}

bool aws_read_group(const json_t *from, CloudDetail detail, const AwsLookups *lookups,
                    CloudGroup *group, Err *err)
{
    const json_t *instances = json_at(from, "Instances"), *template = aws_only_template(from);
    if (!str_to_int(json_text(from, "DesiredCapacity"), &group->desired) ||
        !str_to_int(json_text(from, "MaxSize"), &group->max_size) || group->desired < 0 ||
        group->max_size < 0 || (instances && !xml_is_list(instances)))
        return err_set(err, "bad DesiredCapacity, MaxSize or Instances");
    str_to_int(json_text(from, "MinSize"), &group->min_size);
    group->obstacle = find_obstacle(from);
    if (detail == DESCRIBE_VERSIONS && template)
        group->version =
            cloud_version_new(image_of(lookups->version(lookups->context, template,
                                                        aws_version_named(template), false)),
                              NULL);
    for (size_t i = 0; i < json_array_size(instances); i++) {
        const json_t *instance = json_array_get(instances, i);
        if (!read_member(instance, group, err))
            return false;
        CloudInstance *member = &group->instances[i];
        if (detail == DESCRIBE_VERSIONS)
            member->version = cloud_version_new(lookups->image(lookups->context, instance), NULL);
        AUTO_FREE char *why =
            detail == DESCRIBE_OUT_OF_DATE ? aws_out_of_date(from, instance, lookups) : NULL;
        member->out_of_date = str_printable_copy(why);
    }
    return true;
}

bool aws_read_instances(const json_t *reply, json_t *images, Err *err)
{
    const json_t *reservations = json_at(reply, "reservationSet");
    if (!xml_is_list(reservations))
        return err_set(err, "the reply has no reservationSet");
    for (size_t i = 0; i < json_array_size(reservations); i++) {
        const json_t *instances = json_at(json_array_get(reservations, i), "instancesSet");
        if (!xml_is_list(instances))
            return err_set(err, "a reservation has no instancesSet");
        for (size_t j = 0; j < json_array_size(instances); j++) {
            const json_t *instance = json_array_get(instances, j);
            if (str_empty(json_str(instance, "instanceId")))
                return err_set(err, "an instance has no instanceId");
            if (!str_eq(json_str(instance, "instanceState.name"), "terminated"))
                json_object_set_new(images, json_text(instance, "instanceId"),
                                    json_string(json_text(instance, "imageId")));
        }
    }
    return true;
}
