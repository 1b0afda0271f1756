"""Runs the commands of deploy/ without containers: their paths, hosts and ports become local ones."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml

from .causelog import answers
from .postgres import Cluster
from .servers import eventually, free_port, program

DEPLOY = Path(__file__).parents[2] / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
KUBERNETES = {
    document["kind"]: document
    for name in yaml.safe_load((DEPLOY / "kustomization.yaml").read_text())["resources"]
    for document in yaml.safe_load_all((DEPLOY / name).read_text())
}
ENTRYPOINT, CMD, HEALTHCHECK = (
    json.loads(re.search(rf"^{start} (\[.*\])$", DOCKERFILE, re.M)[1]) for start in ("ENTRYPOINT", "CMD", " +CMD")
)
IMAGE_HOME = re.search(r"^ENV CAUSELOG_HOME=(.*)$", DOCKERFILE, re.M)[1]


class Site(ExitStack):
    """The secrets of make-secrets, and a PostgreSQL that asks for passwords and has run roles.sql."""

    def __init__(self, folder):
        super().__init__()
        program("openssl", "openssl")
        self.folder, self.secrets = folder, folder / "secrets"
        subprocess.run([DEPLOY / "make-secrets", self.secrets], check=True)
        self.cluster = Cluster(fsync=False)
        (self.cluster.data / "pg_hba.conf").write_text("host all postgres all trust\nhost all all all scram-sha-256\n")
        self.enter_context(self.cluster)

    def create_roles(self, admin="postgres"):
        files = COMPOSE["services"]["db"]["environment"]
        command = ["psql", self.cluster.url(user=admin), "--file", str(DEPLOY / "postgres" / "roles.sql")]
        self.container(command, files, {"/run/secrets": self.secrets}).run()

    def url(self, role):
        password = (self.secrets / f"{role}_password").read_text()
        return self.cluster.url("causelog", f"causelog_{role}:{password}")

    def container(self, command, environment, mounts):
        port = free_port()
        places = {"db:5432": f"127.0.0.1:{self.cluster.port}", "0.0.0.0": "127.0.0.1", "8787": port}
        places |= {IMAGE_HOME: self.folder / f"home-{port}", **mounts}
        path = os.pathsep.join([str(Path(sys.executable).parent), str(self.cluster.bin), os.defpath])
        return Container(self, port, places, command, {"CAUSELOG_HOME": IMAGE_HOME, **environment}, path)

    def service(self, name):
        """One of compose.yaml, which sees only the secrets that it lists."""
        service = COMPOSE["services"][name]
        command = [part.replace("$$", "$") for part in service.get("command", CMD)]
        mounts = {f"/run/secrets/{secret}": self.secrets / secret for secret in service["secrets"]}
        for source, target, *_ in (volume.split(":") for volume in service["volumes"] if volume.startswith(".")):
            mounts[target] = DEPLOY / source
        return self.container(_entrypoint(service) + command, service.get("environment", {}), mounts)

    def pod(self, kind, data):
        """The containers of a Job or a Deployment, in order. `data` has the files of each Secret and ConfigMap."""
        pod, volumes = KUBERNETES[kind]["spec"]["template"]["spec"], {}
        for volume in pod["volumes"]:
            if source := volume.get("secret", {}).get("secretName") or volume.get("configMap", {}).get("name"):
                folder = volumes[volume["name"]] = self.folder / source
                folder.mkdir(exist_ok=True)
                for name, text in data[source].items():
                    (folder / name).write_text(text)
        for spec in [*pod.get("initContainers", ()), *pod["containers"]]:
            values = {entry["name"]: entry.get("value") or _secret(data, entry) for entry in spec["env"]}
            line = [*spec.get("command", _entrypoint(spec)), *spec.get("args", ())]
            command = [values[part[2:-1]] if part.startswith("$(") else part for part in line]
            mounts = {one["mountPath"]: volumes[one["name"]] for one in spec["volumeMounts"] if one["name"] in volumes}
            yield self.container(command, values, mounts)


def _entrypoint(container):
    return ENTRYPOINT if container["image"].startswith("causelog:") else []


def _secret(data, entry):
    reference = entry["valueFrom"]["secretKeyRef"]
    return data[reference["name"]][reference["key"]]


class Container:
    def __init__(self, site, port, places, command, environment, path):
        self._site, self._places, self._command = site, places, command
        self._environment = {**{name: self._local(value) for name, value in environment.items()}, "PATH": path}
        self.url = f"http://127.0.0.1:{port}"

    def _local(self, text):
        return re.sub("|".join(map(re.escape, self._places)), lambda found: str(self._places[found[0]]), text)

    def _open(self, command, **options):
        return subprocess.Popen(map(self._local, command), env=self._environment, cwd=self._site.folder, **options)

    def run(self, command=None):
        """Its own command, or another as with `exec`. Gives the output."""
        process = self._open(command or self._command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        out, err = process.communicate()
        assert process.returncode == 0, out + err
        return out.strip()

    def start(self):
        self._process = self._site.enter_context(self._open(self._command))
        self._site.callback(self._process.kill)
        return self

    def wait_for(self, path):
        eventually(lambda: self._process.poll() is not None or answers(self.url + path), 60)
        assert self._process.poll() is None

    def stop(self):
        self._process.terminate()
        return self._process.wait(60)
