"""A throwaway PostgreSQL cluster on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from .servers import free_port, missing


def _binaries():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    return Path(initdb).parent if initdb else missing("PostgreSQL's initdb is not here: install the package postgresql")


class Cluster:
    def __init__(self, fsync=True):
        """Without fsync it is much quicker, and still loses nothing unless the machine itself crashes."""
        self.bin = _binaries()
        self._fsync = fsync
        self.folder = Path(tempfile.mkdtemp(prefix="causelog-pg-"))
        self.data = self.folder / "data"
        self.port = free_port()
        self._numbers = itertools.count()
        # The server refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-D", self.data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")

    def _run(self, program, *arguments):
        subprocess.run([self.bin / program, *arguments], user=self.user, cwd="/", check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_connections=200 -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "-w", "-D", self.data, "-l", self.folder / "log", "-o", options)

    def stop(self):
        """As abruptly as a crash: the next start recovers from the WAL."""
        try:
            self._run("pg_ctl", "stop", "-w", "-D", self.data, "-m", "immediate")
        except subprocess.CalledProcessError:
            if (self.data / "postmaster.pid").exists():  # else it had stopped already
                raise

    def pids(self):
        postmaster = int((self.data / "postmaster.pid").read_text().split()[0])
        with psycopg.connect(self.url()) as connection:
            return [postmaster, *(pid for (pid,) in connection.execute("SELECT pid FROM pg_stat_activity"))]

    def url(self, database="postgres", user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def execute(self, sql):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(sql)

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    @contextmanager
    def databases(self):
        """Gives `new_database`, and drops what that made."""
        made = []

        def new():
            made.append(self.new_database())
            return made[-1]

        yield new
        for url in made:
            self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
