import pytest

from causelog.domain.errors import UserError
from causelog.runner.playbook.spec import SHIPPED, load_playbooks

HOST = (SHIPPED / "host-cpu.toml").read_text("utf-8")


def test_a_users_playbook_replaces_its_namesake_however_it_was_saved(tmp_path):
    text = HOST.replace("rate_seconds = 180", "rate_seconds = 300").replace("\n", "\r\n")
    (tmp_path / "mine.toml").write_bytes(text.encode("utf-8-sig"))
    playbooks = load_playbooks([tmp_path])
    assert len(playbooks) == len(load_playbooks())
    assert [book.rate_seconds for book in playbooks if book.name == "host-cpu"] == [300]


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("min_change", "min_chnage", "signal.min_chnage`: unknown key"),
        ('instance=~"$instance",mode="idle"', 'mode="idle"', "must name its target"),
        ('id = "cpu-modes"', 'id = "host-cpu"', "its own id"),
        ("min_change = 0.25", "", "give min_change, or a threshold"),
        ("rate_seconds = 180", 'checks = ["oom"]', "there is no check oom; there are .*oom-kill"),
        ("rate_seconds = 180", 'checks = ["oom-kill"]', r"need a table \[itself\]"),
        ("[signal]", "[signal", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_playbook_names_the_file_and_the_repair(tmp_path, old, new, advice):
    (tmp_path / "mine.toml").write_text(HOST.replace(old, new), "utf-8")
    with pytest.raises(UserError, match=f"mine.toml.*{advice}"):
        load_playbooks([tmp_path / "mine.toml"])
