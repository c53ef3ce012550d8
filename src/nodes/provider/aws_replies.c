#include "nodes/provider/aws_replies.h"

#include "nodes/provider/provider.h"
#include "nodes/provider/xml.h"

#define ID_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
#define ID_PREFIX "aws:///"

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

static char *template_out_of_date(const json_t *templates, const json_t *own, AwsResolve *resolve,
                                  void *context)
{
    int64_t has = 0, wants = 0;
    for (size_t i = 0; i < json_array_size(templates); i++) {
        const json_t *template = json_array_get(templates, i);
        if (!same_template(template, own))
            continue;
        if (!str_to_int(json_text(own, "Version"), &has))
            return NULL;
        const char *version = str_or(json_str(template, "Version"), "$Default");
        if (!str_to_int(version, &wants))
            wants = resolve(context, template, version);
        if (wants == 0 || wants == has)
            return NULL;
    }
    if (wants)
        return xasprintf("launch template %s is at version %lld, and the instance has %lld",
                         template_name(own), (long long)wants, (long long)has);
    return xasprintf("the group launches from template %s, and the instance came from %s",
                     template_name(json_array_get(templates, 0)),
                     str_or(template_name(own), "none"));
}

char *aws_out_of_date(const json_t *group, const json_t *instance, AwsResolve *resolve,
                      void *context)
{
    const char *wanted = json_text(group, "LaunchConfigurationName");
    const char *own = json_text(instance, "LaunchConfigurationName");
    if (!str_empty(wanted))
        return str_eq(wanted, own)
                   ? NULL
                   : xasprintf("the group has launch configuration %s, and the instance has %s",
                               wanted, str_or(own, "none"));
    AUTO_JSON json_t *templates = templates_of(group);
    return json_array_size(templates)
               ? template_out_of_date(templates, json_at(instance, "LaunchTemplate"), resolve,
                                      context)
               : NULL;
}

static bool read_group(const json_t *from, AwsResolve *resolve, void *context, CloudGroup *group,
                       Err *err)
{
    const json_t *instances = json_at(from, "Instances");
    if (!str_to_int(json_text(from, "DesiredCapacity"), &group->desired) ||
        !str_to_int(json_text(from, "MaxSize"), &group->max_size) || group->desired < 0 ||
        group->max_size < 0 || (instances && !xml_is_list(instances)))
        return err_set(err, "bad DesiredCapacity, MaxSize or Instances");
    str_to_int(json_text(from, "MinSize"), &group->min_size);
    for (size_t i = 0; i < json_array_size(instances); i++) {
        const json_t *instance = json_array_get(instances, i);
        AUTO_FREE char *id = xasprintf(ID_PREFIX "%s/%s", json_text(instance, "AvailabilityZone"),
                                       json_text(instance, "InstanceId"));
        if (!aws_instance_id(id))
            return err_set(err, "an instance has a bad InstanceId or AvailabilityZone");
        int64_t weight;
        if (!str_to_int(str_or(json_str(instance, "WeightedCapacity"), "1"), &weight) ||
            weight < 0 || weight > INT32_MAX)
            return err_set(err, "an instance has a bad WeightedCapacity");
        AUTO_FREE char *why = resolve ? aws_out_of_date(from, instance, resolve, context) : NULL;
        cloud_add_instance(group, id, json_text(instance, "LifecycleState"), weight, why);
    }
    return true;
}

bool aws_read_groups(const json_t *reply, AwsResolve *resolve, void *context, CloudGroups *out,
                     Err *err)
{
    const json_t *groups = json_at(reply, "DescribeAutoScalingGroupsResult.AutoScalingGroups");
    if (!xml_is_list(groups))
        return err_set(err, "the reply has no AutoScalingGroups");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        const char *name = json_text(group, "AutoScalingGroupName");
        if (!cloud_find_group(out, name) &&
            !read_group(group, resolve, context, cloud_add_group(out, name), err))
            return err_wrap(err, "group %s", name);
    }
    return true;
}

bool aws_read_instances(const json_t *reply, Map *alive, Err *err)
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
                map_put(alive, json_text(instance, "instanceId"), alive);
        }
    }
    return true;
}
