"""`causelog serve --processes`."""

from concurrent.futures import ThreadPoolExecutor

from support import steps
from support.causelog import answers, samples, serving
from support.servers import eventually


def test_processes_share_a_port_and_a_run_and_stop_together(cli, tmp_path):
    token = cli("token", "create", "--role", "admin").out.strip()
    with serving(None, tmp_path / "server.log", "--processes", "2") as server, server.client(token) as client:
        client.headers["Connection"] = "close"  # so that each request can reach another process
        seen = set()

        def has_seen_both():
            seen.update(name for name in samples(client) if name.startswith("causelog_store_up"))
            return len(seen) == 2

        eventually(has_seen_both, 60)
        client.post("/v1/steps", json=[steps.run(), steps.route(), steps.question()]).raise_for_status()
        errors = [steps.acquisition_error(id=f"e{number}") for number in range(30)]
        with ThreadPoolExecutor(6) as pool:
            replies = list(pool.map(lambda step: client.post("/v1/steps", json=step), errors))

        assert {reply.status_code for reply in replies} == {200}
        assert server.stop() == 0

    assert not answers(f"{server.url}/healthz")
    assert [line["event"] for line in server.logged()].count("stopped") == 2
    assert cli("show", "r1", "--json").json["steps"] == 33
    assert cli("verify").code == 0
