from dataclasses import replace

import pytest

from causelog.api.transport.problems import TooManyRequests
from causelog.api.transport.rates import RateLimits
from causelog.cli.wiring.settings import load_settings
from causelog.client.transport import Transport
from causelog.domain.errors import Unavailable
from support import steps as s


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "store.db")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def services(services, clock):
    return replace(services, rates=RateLimits(reads=3, writes=2, clock=clock.monotonic))


def test_a_token_past_its_reads_is_told_when_to_return_and_still_writes(api, clock):
    looping, other = api("runner"), api("runner")

    assert [looping.get("/v1/runs").status_code for _ in range(4)] == [200, 200, 200, 429]
    for refused in (looping.get("/v1/runs"), looping.get("/")):
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "20")
    assert (other.get("/v1/runs").status_code, looping.post("/v1/steps", json=s.run()).status_code) == (200, 200)
    clock.sleep(20)
    assert [looping.get("/v1/runs").status_code for _ in range(2)] == [200, 429]


def test_an_exporter_is_told_in_its_own_protocol(api):
    exporter = api("runner")

    *taken, refused = (exporter.post("/v1/traces", json={}) for _ in range(3))

    assert [reply.status_code for reply in taken] == [200, 200]
    assert (refused.status_code, refused.headers["retry-after"], refused.json()["code"]) == (429, "30", 8)


def test_the_default_lets_a_token_write_500_times_a_second_and_0_is_no_limit(clock):
    settings = load_settings()
    usual = RateLimits(settings.reads_per_minute, settings.writes_per_minute, clock.monotonic)
    unlimited = RateLimits(0, 0, clock.monotonic)

    for _ in range(40_000):
        usual.count("token:a", "POST")
        unlimited.count("token:a", "GET")
        clock.sleep(1 / 500)

    for method, limit in (("GET", 6_000), ("POST", 30_000)):
        with pytest.raises(TooManyRequests, match=f"{limit:,} "):
            for _ in range(limit + 2):
                usual.count("token:a", method)


@pytest.mark.filterwarnings("ignore:You should not use the .timeout. argument")
def test_the_client_stays_away_until_retry_after_and_loses_no_step(api, app, clock, ledger, monkeypatch):
    monkeypatch.setattr("causelog.client.transport.time", clock)
    transport = Transport("http://testserver", "unused", None)
    transport._http = api("runner")
    statuses = []
    transport._http.event_hooks["response"] = [lambda reply: statuses.append(reply.status_code)]
    first, second, third = ([s.run(run=f"r{number}", id="1")] for number in range(3))
    transport.steps(first, wait=None), transport.steps(second, wait=None)

    for _ in range(3):  # as the outbox tries
        with pytest.raises(Unavailable):
            transport.steps(third, wait=None)
    [verdict] = transport.steps(third, wait=60)

    assert (verdict.accepted, statuses, clock.now) == (True, [200, 200, 429, 200], 30)
