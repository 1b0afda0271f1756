import pytest

from causelog.runner.playbook.methods.sql import remove_values


@pytest.mark.parametrize(
    ("sql", "shown"),
    [
        ("UPDATE t1 SET a = -1.5e3 WHERE `col 2` = 'O''Hara';", "UPDATE t1 SET a = … WHERE `col 2` = …"),
        ('update t set mail = "ann@example.com" where id = 0xAB12', "update t set mail = … where id = …"),
        ("insert into t (a, b) values (1, 'x'), (2, NULL), (3, 'cut of", "insert into t (a, b) values (…)"),
        ("update t set a = ? [arguments: (ann, 7)]", "update t set a = ? …"),
        ("delete from t where a = _utf8mb4'ann' -- for ann", "delete from t where a = … …"),
    ],
)
def test_a_statement_is_shown_without_its_values(sql, shown):
    assert remove_values(sql) == shown
