"""A real Prometheus on loopback, with a history that promtool backfills."""

import json
import subprocess
from contextlib import contextmanager

import httpx

from .servers import eventually, free_port, program


def gauge(name, labels, value_at, start, end, step=60):
    """OpenMetrics lines for `value_at(seconds)`, from `start` to `end` in Unix seconds. None leaves a sample out."""
    selector = ",".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in labels.items())
    samples = ((time, value_at(time)) for time in range(int(start), int(end) + 1, step))
    return [f"{name}{{{selector}}} {value} {time}" for time, value in samples if value is not None]


def counter(name, labels, rate_at, start, end, step=15):
    """The same for a counter that grows by `rate_at(seconds)` a second."""
    total = 0

    def value_at(time):
        nonlocal total
        total += rate_at(time) * step
        return total

    return gauge(name, labels, value_at, start, end, step)


@contextmanager
def prometheus(folder, lines=(), config=None):
    """Yield the URL of a Prometheus that holds `lines`. `config` is its prometheus.yml, kept in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    if lines:
        (folder / "history.om").write_text("\n".join([*lines, "# EOF\n"]))
        backfill = ["tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=1000h", "history.om", "data"]
        subprocess.run([program("promtool", "prometheus"), *backfill], cwd=folder, check=True, capture_output=True)
    (folder / "prometheus.yml").write_text(json.dumps(config or {}))
    address = f"127.0.0.1:{free_port()}"
    command = [
        program("prometheus", "prometheus"),
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        "--storage.tsdb.retention.time=100y",
        f"--web.listen-address={address}",
    ]
    with serving(command, folder, f"http://{address}/-/ready"):
        yield f"http://{address}"


@contextmanager
def serving(command, folder, ready_url):
    """Run a server in `folder`, from when `ready_url` answers to the end of the block."""
    log = folder / "server.log"
    with log.open("w") as output, subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as server:

        def ready():
            assert server.poll() is None, log.read_text()
            try:
                return httpx.get(ready_url, trust_env=False).is_success
            except httpx.TransportError:
                return False

        try:
            eventually(ready)
            yield
        finally:
            server.kill()
