"""What the fault harness runs, and the faults that it can cause there. Each fault repairs itself before it returns."""

import json
import resource
import signal
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, closing

from faults_load import script

from causelog.ledger.integrity.keys import create_key
from causelog.store.database import connect
from support.causelog import COMMAND, Server, leading, samples
from support.postgres import Cluster
from support.proxy import Proxy
from support.servers import eventually

LEASE_SECONDS = 2
QUEUE_BYTES = 200_000


class Rig(ExitStack):
    """Two replicas that share a store and a signing key, and nothing else."""

    FAULTS = ("kill_replica", "freeze_replica", "fill_queue", "fill_disk", "import_beside", "kill_gateway")

    def __init__(self, folder, random):
        super().__init__()
        self.folder, self.random = folder, random
        self.servers = []
        self.imported = []
        """The ids of the steps that an import acknowledged."""
        self.db = self.token = self.load = None
        create_key(folder / "key.pem")

    def settings(self, name):
        return {
            "CAUSELOG_HOME": str(self.folder / name),
            "CAUSELOG_SIGNING_KEY": str(self.folder / "key.pem"),
            "CAUSELOG_LEASE_SECONDS": str(LEASE_SECONDS),
        }

    def agent_settings(self):
        return {**self.settings("agent"), "CAUSELOG_URL": self.servers[0].url, "CAUSELOG_TOKEN": self.token}

    def command(self, *arguments, **options):
        line = [COMMAND, *map(str, arguments), "--db", self.db]
        return subprocess.run(line, env=self.settings("operator"), cwd=self.folder, capture_output=True, **options)

    def _serve(self, db):
        for name in ("replica-1", "replica-2"):
            settings = {**self.settings(name), "CAUSELOG_QUEUE_BYTES": str(QUEUE_BYTES)}
            self.servers.append(Server(db, self.folder / f"{name}.log", **settings))
            self.callback(self.servers[-1].kill)
        self.token = self.command("token", "create", "--role", "runner", check=True).stdout.decode().strip()
        for server in self.servers:
            eventually(server.is_ready, 60)

    def _leader(self):
        """The replica that seals, so that a fault there forces a handover."""
        for server in self.servers:
            with server.client(self.token) as client:
                if "sealer" in leading(samples(client)):
                    return server
        return None

    def kill_replica(self):
        server = eventually(self._leader)
        time.sleep(self.random.uniform(0, 0.1))
        server.kill()
        server.start()
        eventually(server.is_ready, 60)
        eventually(self._leader)  # some replica has taken the sealer over

    def kill_gateway(self):
        """While its replica is down, so that the next gateway finds steps in the outbox."""
        server = self.servers[0]
        server.kill()
        self.load.agent.die_with_steps_waiting()
        server.start()
        eventually(server.is_ready, 60)

    def fill_queue(self):
        """Nothing commits while this holds the append lock."""
        before = self.load.refusals["queue full"]
        with closing(connect(self.db)) as database, database.locked():
            self.load.burst(4 * len(self.servers), QUEUE_BYTES // 3)
            eventually(lambda: self.load.refusals["queue full"] > before, 8)

    def freeze_replica(self):
        """For longer than its leases last, and perhaps while it holds the append lock."""
        server = eventually(self._leader)
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(LEASE_SECONDS + 0.5)
        server.process.send_signal(signal.SIGCONT)

    def import_beside(self):
        path = self.folder / f"import-{len(self.imported)}.jsonl"
        steps = [step for run in range(25) for step in script(f"{path.stem}-{run}")]
        path.write_text("".join(json.dumps(step) + "\n" for step in steps))
        done = self.command("import", path)
        assert done.returncode == 0, done.stderr
        self.imported += [step["id"] for step in steps]

    def _limit_files(self, pids, user=None):
        """A limit on the size of files makes writes fail as a full disk does, and needs no root."""
        before, most = self.load.refusals["store unavailable"], self.random.randrange(2**15, 2**19)
        for pid in pids:  # as the process's own user; one that has ended meanwhile is no matter
            subprocess.run(["prlimit", f"--pid={pid}", f"--fsize={most}:"], user=user, capture_output=True)
        eventually(lambda: self.load.refusals["store unavailable"] > before + 20)


class PostgresRig(Rig):
    FAULTS = (*Rig.FAULTS, "crash_database", "cut_commits")

    def start(self):
        self._cluster = self.enter_context(Cluster())
        self.db = self._cluster.new_database()
        self._proxy = self.enter_context(Proxy(self._cluster.port))
        self._serve(self._proxy.through(self.db))

    def crash_database(self):
        self._cluster.stop()
        time.sleep(self.random.uniform(0.1, 0.5))
        self._cluster.start()

    def cut_commits(self):
        """Some commits never reach the database, and the replies to others never reach the replica."""
        plan = iter([self.random.choice(["before", "after", None]) for _ in range(20)] + ["before", "after", "done"])
        cuts = Counter()

        def rule(data):
            fault = next(plan, None) if b"COMMIT\0" in data else None
            cuts[fault] += 1
            return fault

        self._proxy.rule = rule
        eventually(lambda: cuts["done"])

    def fill_disk(self):
        """PostgreSQL cannot write its WAL, and shuts down."""
        self._limit_files(self._cluster.pids(), self._cluster.user)
        self._cluster.stop()
        self._cluster.start()


class SqliteRig(Rig):
    def start(self):
        self.db = str(self.folder / "ledger.db")
        self._serve(self.db)

    def fill_disk(self):
        pids = [server.process.pid for server in self.servers]
        self._limit_files(pids)
        for pid in pids:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, resource.getrlimit(resource.RLIMIT_FSIZE))
