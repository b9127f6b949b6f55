"""Runs under moto's own Python: a moto server without the faults that would show as drift. Prints its port.

Each correction makes moto give back what it was sent, as AWS does.
"""
import functools
import threading

from moto.autoscaling.models import FakeAutoScalingGroup, LifecycleHook
from moto.autoscaling.responses import AutoScalingResponse
from moto.ec2.models.launch_templates import LaunchTemplateBackend
from moto.server import ThreadedMotoServer


def corrects(owner, name):
    return lambda correction: setattr(owner, name, functools.partialmethod(correction, getattr(owner, name)))


@corrects(FakeAutoScalingGroup, "update")
def keep_a_mixed_policy_that_an_update_omits(group, original, *args, **kwargs):
    policy = group.mixed_instances_policy
    original(group, *args, **kwargs)
    group.mixed_instances_policy = group.mixed_instances_policy or policy


@corrects(LifecycleHook, "__init__")
def make_up_no_role_or_target(hook, original, *args, **kwargs):
    original(hook, *args, **kwargs)
    hook.role_arn = hook.notification_target_arn = None


@corrects(AutoScalingResponse, "create_auto_scaling_group")
def keep_the_maintenance_policy(call, original):
    result = original(call)
    group = call.autoscaling_backend.autoscaling_groups[call._get_param("AutoScalingGroupName")]
    group.instance_maintenance_policy = call._get_param("InstanceMaintenancePolicy")
    return result


@corrects(AutoScalingResponse, "update_auto_scaling_group")
def keep_rebalancing_and_the_maintenance_policy_of_an_update(call, original):
    result = original(call)
    group = call.autoscaling_backend.autoscaling_groups[call._get_param("AutoScalingGroupName")]
    group.capacity_rebalance = call._get_param("CapacityRebalance", group.capacity_rebalance)
    if policy := call._get_param("InstanceMaintenancePolicy"):
        group.instance_maintenance_policy = policy
    return result


@corrects(LaunchTemplateBackend, "create_launch_template")
def keep_a_templates_own_tags_out_of_its_data(backend, original, name, description, data, tags):
    data["TagSpecifications"] = [each for each in data.get("TagSpecifications", [])
                                 if each["ResourceType"] != "launch-template"]
    return original(backend, name, description, data, tags)


server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
threading.Event().wait()
