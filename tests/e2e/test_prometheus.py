"""The metrics and the shipped alert rules, as a real Prometheus reads them."""
import json
import re
import subprocess
import urllib.parse
import urllib.request

import pytest
import yaml

from harness.metrics import Metrics
from harness.ports import reserve_port
from harness.tools import REPOSITORY, require_tool
from harness.waiting import WAIT_TIMEOUT, wait_for

RULES = REPOSITORY / "packaging/prometheus/alerts.yml"
RULE_TESTS = RULES.with_name("alerts_test.yml")


def promtool(*words, input=None):
    result = subprocess.run([require_tool("prometheus", "bin/promtool"), *words], input=input, text=True,
                            capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def metrics(agent):
    return Metrics(agent)


@pytest.fixture
def query(metrics, tmp_path):
    """Asks a Prometheus that scrapes the agent. There are no results while it starts."""
    address = f"127.0.0.1:{reserve_port()}"
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"}, "rule_files": [str(RULES)],
        "scrape_configs": [{"job_name": "lastcall", "static_configs": [{"targets": [metrics.address]}]}]}))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(expression):
        assert server.poll() is None
        url = f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"
        try:
            with direct.open(url, timeout=WAIT_TIMEOUT) as reply:
                return [series["metric"] for series in json.load(reply)["data"]["result"]]
        except OSError:
            return []
    with subprocess.Popen([require_tool("prometheus", "bin/prometheus"), "--config.file=prometheus.yml",
                           "--storage.tsdb.path=data", f"--web.listen-address={address}"],
                          cwd=tmp_path) as server:
        yield ask
        server.kill()


def test_each_rule_is_valid_and_seen_to_fire():
    promtool("check", "rules", RULES)
    promtool("test", "rules", RULE_TESTS)
    tested = {check["alertname"] for case in yaml.safe_load(RULE_TESTS.read_text())["tests"]
              for check in case["alert_rule_test"] if check.get("exp_alerts")}
    assert tested == set(re.findall(r"alert: (\w+)", RULES.read_text()))


def test_the_page_is_well_formed_and_has_what_the_rules_and_the_manual_name(agent, metrics):
    agent.start().cli("drain", "--within", "5m")
    page = metrics.text()
    promtool("check", "metrics", input=page)
    served, in_rules, in_manual = (set(re.findall(r"\blastcall_\w+", text)) for text in (
        page, RULES.read_text(), (REPOSITORY / "docs/monitoring.md").read_text()))
    assert in_rules <= served == in_manual


def test_prometheus_scrapes_a_bad_drain_and_alerts_after_the_host_has_gone(agent, cloud, query):
    agent.hook("drain", "exit 1")
    agent.start().wait_for(lambda: query('lastcall_phase{phase="watching"} == 1'))
    assert not query('ALERTS{alertstate="firing"}')
    cloud.imds.spot()
    agent.wait_for(lambda: query('lastcall_outcomes_total{outcome="incomplete"} == 1'))
    assert query("lastcall_time_left_seconds > 0 <= 120")
    agent.stop()
    firing = wait_for(lambda: query('ALERTS{alertstate="firing"} and on (instance) up == 0'))
    assert [alert["alertname"] for alert in firing] == ["LastcallDrainIncomplete"]
