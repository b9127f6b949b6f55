"""Judges recorded calls by an IAM policy."""
import fnmatch
import functools
import json

from .agent import Agent
from .cloud import Cloud


def actions(policy):
    return {action for statement in policy["Statement"] for action in statement["Action"]}


def _resource(cloud, call):
    """The ARN by which IAM judges a call, or "*" for an action that cannot be scoped."""
    params, (service, name) = call.params, call.action.split(":")

    def in_cluster(kind, id):
        return cloud.arn("ecs", f"{kind}/{params['cluster'].split('/')[-1]}/{id.split('/')[-1]}")
    if name in ("CompleteLifecycleAction", "RecordLifecycleActionHeartbeat"):
        group = params["AutoScalingGroupName"]
        return cloud.arn(service, f"autoScalingGroup:0-0-0-0:autoScalingGroupName/{group}")
    if name in ("DeregisterTargets", "RegisterTargets"):
        return params["TargetGroupArn"]
    if name in ("DescribeContainerInstances", "UpdateContainerInstancesState"):
        return in_cluster("container-instance", params["containerInstances"][0])
    if service == "events":
        bus = params["Entries"][0]["EventBusName"] if name == "PutEvents" else params["Name"]
        return bus if bus.startswith("arn:") else cloud.arn(service, f"event-bus/{bus}")
    if name == "DescribeTasks":
        return in_cluster("task", params["tasks"][0])
    if name == "DescribeServices":
        return in_cluster("service", params["services"][0])
    return in_cluster("task", params["task"]) if name == "StopTask" else "*"


def refused(policy, cloud):
    """The cloud's calls that the policy does not allow, as (action, resource)."""
    asked = {(call.action, _resource(cloud, call)) for call in cloud.calls()}
    return {(action, resource) for action, resource in asked if not any(
        statement["Effect"] == "Allow" and action in statement["Action"]
        and any(fnmatch.fnmatchcase(resource, pattern) for pattern in statement["Resource"])
        for statement in policy["Statement"])}


@functools.cache
def widest_policy():
    """What `lastcall policy` prints with every workload on, where it knows no name to narrow by."""
    with Cloud() as cloud, Agent(cloud.instance) as agent:
        ecs = cloud.add_ecs()
        agent.configure({"ecs.enabled": True, "ecs.agent_endpoint": ecs.url, "eventbridge.bus": "any"})
        cloud.imds.refuse()
        ecs.refuse()
        return json.loads(agent.cli("policy", "--wildcards").stdout.replace("event-bus/any", "event-bus/*"))
