"""What a wheel holds, and that it works away from the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = PROJECT["tool"]["basedpyright"]["include"]


def source_files():
    found = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    return [path.relative_to(ROOT) for path in found if path.is_file() and "__pycache__" not in path.parts]


def test_the_listed_packages_are_the_folders():
    packages = {".".join(path.relative_to(ROOT).parent.parts) for path in ROOT.glob("[!.]*/**/__init__.py")}
    shipped = {f"causelog.{name}" for name in packages if name.split(".")[0] not in ("tests", "benchmarks", "build")}

    assert set(PROJECT["tool"]["setuptools"]["packages"]) == {"causelog", *shipped}


def test_a_wheel_holds_every_source_file_and_runs_the_demo_from_another_folder(tmp_path):
    copy, site = tmp_path / "check-out", tmp_path / "site"
    for path in (*source_files(), *map(Path, ("__init__.py", "py.typed", "pyproject.toml", "README.md"))):
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, copy / path)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=copy, check=True, capture_output=True)
    with zipfile.ZipFile(next(copy.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)

    assert [path for path in source_files() if not (site / "causelog" / path).exists()] == []
    demo = "import causelog.cli.main as m; print(m.__file__); m.main(['demo'])"
    environment = {**os.environ, "PYTHONPATH": str(site)}
    done = subprocess.run([sys.executable, "-c", demo], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(site)) and "scenarios/s1/compact/top-sql.json" in done.stdout
