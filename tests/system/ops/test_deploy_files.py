"""What can be checked of deploy/ without a container engine, a cluster or a running systemd."""

import re
import tomllib

import pytest

from causelog.api.transport.server import DRAIN_SECONDS
from causelog.cli.wiring.settings import Settings
from causelog.workers.host import STOP_SECONDS
from support.deployment import COMPOSE, DEPLOY, DOCKERFILE, KUBERNETES

PROJECT = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())
UNIT = (DEPLOY / "causelog.service").read_text()
PODS = {kind: KUBERNETES[kind]["spec"]["template"]["spec"] for kind in ("Deployment", "Job")}
FILES = [path for path in DEPLOY.rglob("*") if path.is_file() and path.parent.name != "secrets"]
TEXT = "\n".join(path.read_text() for path in FILES)


def test_the_build_sees_every_package_and_nothing_unlisted():
    rules = [line for line in (DEPLOY / "Dockerfile.dockerignore").read_text().splitlines() if line[0] != "#"]
    packages = {name.split(".")[1] for name in PROJECT["tool"]["setuptools"]["packages"] if "." in name}
    assert rules[0] == "*"
    assert {f"!{name}" for name in (*packages, "pyproject.toml", PROJECT["project"]["readme"])} <= set(rules)


def test_every_image_tag_is_this_version():
    assert set(re.findall(r"(?:causelog:|newTag: )(\d[\d.]*\d)", TEXT)) == {PROJECT["project"]["version"]}


@pytest.mark.parametrize("kind", PODS)
def test_no_container_is_root_or_holds_a_secret_by_value(kind):
    pod = PODS[kind]
    assert pod["securityContext"]["runAsUser"] == int(re.findall(r"^USER (\d+)", DOCKERFILE, re.M)[-1]) > 0
    for container in [*pod.get("initContainers", ()), *pod["containers"]]:
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
        assert container["resources"]["limits"]["memory"]
        assert all(entry.get("value", "/run/secrets/").startswith("/run/secrets/") for entry in container["env"])
        assert {mount["name"] for mount in container["volumeMounts"]} <= {volume["name"] for volume in pod["volumes"]}
    assert "Secret" not in KUBERNETES


def test_no_server_holds_the_owners_password():
    assert "owner" not in str(
        [PODS["Deployment"], COMPOSE["services"]["causelog-1"], COMPOSE["services"]["causelog-2"]]
    )


def test_the_service_leads_to_two_replicas():
    deployment, service = KUBERNETES["Deployment"]["spec"], KUBERNETES["Service"]["spec"]
    [server] = PODS["Deployment"]["containers"]
    labels = deployment["template"]["metadata"]["labels"]
    assert deployment["replicas"] == 2
    assert service["selector"] == deployment["selector"]["matchLabels"] == labels
    assert KUBERNETES["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    ports = {port["name"]: str(port["containerPort"]) for port in server["ports"]}
    assert ports[service["ports"][0]["targetPort"]] == server["args"][server["args"].index("--port") + 1]


def test_each_supervisor_waits_for_the_longest_stop():
    pod = PODS["Deployment"]
    pause = int(pod["containers"][0]["lifecycle"]["preStop"]["exec"]["command"][1])
    waits = [
        pod["terminationGracePeriodSeconds"] - pause,
        int(COMPOSE["x-replica"]["stop_grace_period"].removesuffix("s")),
        int(re.search(r"TimeoutStopSec=(\d+)", UNIT)[1]),
    ]
    assert min(waits) > DRAIN_SECONDS + STOP_SECONDS


def test_each_setting_is_documented_and_deploy_uses_no_other():
    settings = {f"CAUSELOG_{name.upper()}" for name in Settings.model_fields}
    assert set(re.findall(r"CAUSELOG_\w+", TEXT)) <= settings
    page = (DEPLOY.parent / "docs/reference/settings.md").read_text()
    assert settings <= set(re.findall(r"^\| `(CAUSELOG_\w+)", page, re.M))
