"""captured/am_webhook_*.json are bodies that Alertmanager 0.25 sent for a synthetic gauge."""

import json
from pathlib import Path

import pytest

from causelog.domain.errors import UserError
from causelog.providers.alert_webhooks import read_delivery
from support.tidb import third_party

ALERT = {"status": "firing", "labels": {"alertname": "Down"}, "startsAt": "2024-03-01T10:00:00Z"}


def captured(name):
    return json.loads((Path(__file__).parent / "captured" / f"am_webhook_{name}.json").read_bytes())


def runs(body):
    return {episode.run for episode in read_delivery(body).firing}


def test_each_firing_alert_of_a_group_is_an_episode_and_a_resolved_one_is_none():
    delivery = read_delivery(captured("mixed"))
    assert ([one.alert["labels"]["instance"] for one in delivery.firing], delivery.resolved) == (
        ["tikv-1:20180", "tikv-2:20180"],
        1,
    )
    first = delivery.firing[0]
    assert first.run == "alert-8025aff4592117a7-20261231T053035.309Z"
    assert {key: first.alert[key] for key in ("alertName", "service", "severity", "description")} == {
        "alertName": "TiKVHighCPU",
        "service": "tikv",
        "severity": "critical",
        "description": "CPU high on tikv-1:20180\nratio is 0.93",
    }
    assert runs(captured("resolved")) == set()


def test_an_episode_keeps_its_run_and_the_next_one_gets_another():
    assert runs(captured("mixed")) < runs(captured("firing"))
    assert runs(captured("refiring")) and runs(captured("refiring")).isdisjoint(runs(captured("firing")))
    assert runs({"alerts": [ALERT]}) == runs({"alerts": [{**ALERT, "startsAt": "2024-03-01T18:00:00.000+08:00"}]})


def test_a_missing_fingerprint_is_computed_as_alertmanager_does():
    body = captured("firing")
    assert runs({"alerts": [{**alert, "fingerprint": None} for alert in body["alerts"]]}) == runs(body)


@pytest.mark.parametrize(
    "bad",
    [
        7,
        {**ALERT, "status": "pending"},
        {**ALERT, "labels": {"alertname": " "}},
        {**ALERT, "labels": {"alertname": 7}},
        {**ALERT, "startsAt": "2024-03-01T10:00:00"},
        {**ALERT, "startsAt": "0001-01-01T00:00:00Z"},
    ],
)
def test_an_unreadable_alert_costs_no_other(bad):
    delivery = read_delivery({"alerts": [bad, ALERT]})
    assert (len(delivery.firing), [why[:10] for why in delivery.unreadable]) == (1, ["alerts[0]:"])
    with pytest.raises(UserError, match="No alert could be read"):
        read_delivery({"alerts": [bad]})


@pytest.mark.parametrize(
    ("body", "message"),
    [([], "no list `alerts`"), ({"ruleName": "x"}, "legacy alerting"), ({"alerts": [ALERT] * 10_001}, "over 10,000")],
)
def test_another_kind_of_body_is_refused_with_its_repair(body, message):
    with pytest.raises(UserError, match=message):
        read_delivery(body)


@pytest.mark.parametrize(
    ("name", "alert_name"), [("grafana_12_keep", "TestAlert"), ("alertmanager_v4_2017_alerta", "thing_dead")]
)
def test_bodies_from_grafana_and_an_old_alertmanager_are_read(name, alert_name):
    [episode] = read_delivery(json.loads(third_party(f"webhooks/{name}.json").read_bytes())).firing
    assert episode.alert["alertName"] == alert_name
