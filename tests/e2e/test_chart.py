"""What the chart renders, and which values it refuses."""
import json
import re
import tomllib

import pytest
import yaml

from harness.chart import CHART, helm, render
from harness.packages import PACKAGING
from harness.tools import REPOSITORY

SCHEMA = json.loads((CHART / "values.schema.json").read_text())
EVERYTHING = {"podMonitor": {"enabled": True}, "prometheusRule": {"enabled": True}, "observeOnly": True,
              "webhooks": [{"secretName": "chat", "key": "url", "format": "slack"}]}


def nested(key, value):
    for part in reversed(key.split(".")):
        value = {part: value}
    return value


def pod_of(objects):
    return objects["DaemonSet"]["spec"]["template"]["spec"]


def toml_of(objects):
    return objects["ConfigMap"]["data"]["chart.toml"]


def settings(agent, toml):
    agent.write_config(toml)
    return {key: each["value"] for key, each in agent.json("config")["settings"].items()}


@pytest.mark.parametrize("values", [{}, EVERYTHING, nested("nodeIdentity.enabled", True)],
                         ids=["defaults", "everything", "node identity"])
def test_helm_lint_passes(values):
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART, values=values).stdout


def test_the_chart_has_the_projects_version():
    version = re.search(r"project\(lastcall VERSION (\S+)", (REPOSITORY / "CMakeLists.txt").read_text())[1]
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == version


def test_the_schema_has_each_key_of_the_agent_and_no_other(agent):
    sections = SCHEMA["definitions"]["config"]["properties"]
    known = {f"{name}.{key}" for name, section in sections.items() for key in section.get("properties", [])}
    assert known | {"hook", "webhook"} == set(settings(agent, ""))


def test_the_manual_has_each_value():
    manual = (REPOSITORY / "docs/chart.md").read_text()
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    assert set(values) == set(SCHEMA["properties"]) - {"global", "enabled"}
    assert [name for name in values if not re.search(rf"`{name}[`.]", manual)] == []


def test_the_sample_configuration_means_the_same_as_yaml(agent):
    sample = re.sub(r'^#(?=\S)(?!action = "drain")', "", (PACKAGING / "share/config.toml").read_text(),
                    flags=re.M)
    config = tomllib.loads(sample)
    del config["kubernetes"]["node"], config["metrics"]
    expected = {**settings(agent, sample), "kubernetes.node": None, "metrics.listen": "127.0.0.1:9420"}
    found = settings(agent, toml_of(render({"config": config})))
    assert {**found, "kubernetes.node": None} == expected


def test_a_webhooks_options_mean_the_same_as_yaml(agent):
    options = {"format": "slack", "events": ["outcome"], "notices": ["spot"], "outcomes": ["forced"],
               "headers": {"X-Host": "{instance.id}"}, "max_size": 2_000_000,
               "body": {"color": 15158332, "embeds": [{"text": "{summary}"}]}}
    objects = render({"webhooks": [{"secretName": "a", "key": "b", **options}],
                      "configSecrets": [{"secretName": "pager", "key": "c"}]})
    [webhook] = tomllib.loads(toml_of(objects))["webhook"]
    assert webhook == {**options, "url_file": webhook["url_file"]}
    assert pod_of(objects)["volumes"][0]["projected"]["sources"][-1]["secret"]["items"] == [
        {"key": "c", "path": "secret-0.toml"}]
    url_file = agent.write_config("http://a", "url")
    assert settings(agent, toml_of(objects).replace(webhook["url_file"], str(url_file)))["webhook"][0][
        "max_size"] == options["max_size"]


def test_text_stays_text():
    text = 'a "quoted" {{ .Release.Name }}\n[agent]\n  é: \\ # $(HOME)'
    config = {"hooks": {"env": {"NOTE": text}},
              "hook": {"save.sh": {"stage": "drain", "run": ["/bin/save", text]}}}
    assert tomllib.loads(toml_of(render({"config": config}))).items() >= config.items()


@pytest.mark.parametrize("key, value", [
    ("observeonly", True), ("observeOnly", "yes"), ("image.repository", "example.com/lastcall:1"),
    ("image.tag", 1.2), ("metrics.port", 80), ("resources.limits.memory", "128MB"),
    ("updateStrategy.rollingUpdate.maxSurge", 1), ("webhooks", [{"url": "https://example.com"}]),
    ("config.rebalnce", {}), ("config.rebalance.action", "evict"), ("config.scale_in.timeout", "2 hours"),
    ("config.scale_in.timeout", "0s"), ("config.spot.interval", "2m"), ("config.kubernetes.force", "no"),
    ("config.hooks.env.LASTCALL_NOTICE", "x"), ("config.hook.save", {"run": ["/bin/save"]}),
    ("config.hooks.env.LONG", "x" * 5000), ("config.metrics.listen", ":1"), ("config.kubernetes.node", "a"),
    ("config.maintenance.lead_by_code.reboot", "1h"), ("config.systemd.units", ["web.service"]),
    ("podLabels", {"app.kubernetes.io/name": "x"}), ("serviceAccount.create", False),
    ("securityContext.runAsUser", 1000), ("securityContext.runAsNonRoot", True), ("hostNetwork", None),
    ("securityContext.runAsUserID", 0), ("terminationGracePeriodSeconds", None), ("image", None),
    ("tolerations", [{"operater": "Exists"}]), ("affinity.nodeAfinity", {}), ("config.hooks.timeout", "400d"),
    ("resources.limits.memory", "128m"), ("config.webhook", [{"url": "https://a:b:c/"}]),
    ("config.hook.a/b", {"stage": "drain"}), ("config.shutdown.action", "drain")],
    ids=lambda each: str(each)[:40])
def test_a_wrong_value_is_refused_by_name(key, value):
    error = helm("template", CHART, values=nested(key, value), expect=1).stderr
    assert key.split(".")[-1] in error and "nil pointer" not in error


@pytest.mark.parametrize("values, options, name", [
    ({"nodeIdentity": {"enabled": True}, **nested("config.kubernetes.taint", True)}, [], "kubernetes.taint"),
    ({"hostNetwork": False, "metrics": {"address": "127.0.0.1"}}, [], "metrics.address"),
    ({}, ["--kube-version", "v1.29.15-eks-1234"], "admissionPolicy.enabled")])
def test_values_that_cannot_work_together_are_refused(values, options, name):
    assert name in helm("template", CHART, *options, values=values, expect=1).stderr


def test_the_pod_has_no_capability_and_writes_only_to_its_own_folders():
    pod = pod_of(render())
    [container] = pod["containers"]
    assert container["securityContext"].items() >= {
        "capabilities": {"drop": ["ALL"]}, "readOnlyRootFilesystem": True,
        "allowPrivilegeEscalation": False}.items()
    assert [each["hostPath"]["path"] for each in pod["volumes"] if "hostPath" in each] == [
        "/var/lib/lastcall", "/run/lastcall"]
    assert pod["hostNetwork"] and pod["priorityClassName"] == "system-node-critical"
    assert {"operator": "Exists"} in pod["tolerations"] and not pod.get("hostPID")


def test_nothing_keeps_the_pod_off_a_node_that_is_being_drained():
    values = {"tolerations": [{"key": "gpu", "operator": "Exists"}], "podAnnotations": {"a": "b"},
              "enabled": True, "resources": {"limits": {"cpu": None}}}
    template = render(values)["DaemonSet"]["spec"]["template"]
    assert [each["key"] for each in template["spec"]["tolerations"]] == [
        "lastcall/draining", "ToBeDeletedByClusterAutoscaler", "gpu"]
    assert template["metadata"]["annotations"][
        "cluster-autoscaler.kubernetes.io/enable-ds-eviction"] == "false"


def test_with_no_force_it_may_delete_no_pod():
    def verbs(values):
        return {verb for rule in render(values)["ClusterRole"]["rules"] for verb in rule["verbs"]}
    assert verbs({}) - verbs(nested("config.kubernetes.force", False)) == {"delete"}


def test_the_nodes_identity_needs_no_account_rbac_or_policy():
    objects = render(nested("nodeIdentity.enabled", True), "--kube-version", "1.28.0")
    assert set(objects) == {"ConfigMap", "DaemonSet"}
    assert pod_of(objects)["automountServiceAccountToken"] is False


@pytest.mark.parametrize("values, listen", [
    ({}, "127.0.0.1:9420"), ({"hostNetwork": False}, "0.0.0.0:9420"),
    ({"podMonitor": {"enabled": True}, "metrics": {"address": "::", "port": 9999}}, "[::]:9999")])
def test_metrics_are_served_only_as_widely_as_needed(agent, values, listen):
    assert settings(agent, toml_of(render(values)))["metrics.listen"] == listen


def test_the_switches_add_to_the_configuration():
    own = {"agent": {"reserve": "5s"}, "webhook": [{"url": "https://example.com"}]}
    objects = render({**EVERYTHING, "config": own})
    config = tomllib.loads(toml_of(objects))
    assert config["agent"] == {"reserve": "5s", "observe_only": True}
    assert config["webhook"] == [*own["webhook"],
                                 {"url_file": "/etc/lastcall/config.d/webhook-0.url", "format": "slack"}]
    assert objects["PrometheusRule"]["spec"] == yaml.safe_load(
        (PACKAGING / "prometheus/alerts.yml").read_text())
    labels = objects["DaemonSet"]["spec"]["template"]["metadata"]["labels"]
    monitor = objects["PodMonitor"]["spec"]
    assert labels[monitor["jobLabel"]] == "lastcall"
    assert labels.items() >= monitor["selector"]["matchLabels"].items()
