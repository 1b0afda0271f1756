"""Real witnesses on loopback: `openssl ts` behind HTTP, and the independent C2SP witness aics-witness."""

import re
import signal
import subprocess
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from causelog.proofs.notes import encoded

from .causelog import PLAIN, answers
from .servers import eventually, free_port, missing, program

AICS = Path(__file__).parents[2] / ".venv-witness" / "bin" / "aics-witness"

_TSA_CONFIG = """
[tsa]
default_tsa = t
[t]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
certs = middle.pem
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = {digests}
ess_cert_id_alg = sha256
"""


@contextmanager
def posted_to(answer):
    """Gives the URL of a server on which `answer(body)` gives a status and a body for each POST."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, body = answer(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Authority:
    """A time-stamping authority with a root, an intermediate and a signer, which all expire together.

    As many public ones do, it lists its certificates out of DER's order: the long RSA signer comes first.
    """

    def __init__(self, folder, lifetime=timedelta(days=2), digests="sha256"):
        self.folder = Path(folder).absolute()
        self.folder.mkdir()
        self.root = self.folder / "root.pem"
        self.queries = []
        self.url = None
        root, middle = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
        signer = rsa.generate_private_key(65537, 2048)
        self.expires = datetime.now(UTC) + lifetime
        may_sign = x509.BasicConstraints(ca=True, path_length=None)
        self._certify("root", root, "root", root, may_sign)
        self._certify("middle", middle, "root", root, may_sign)
        self._certify("signer", signer, "middle", middle, x509.ExtendedKeyUsage([x509.OID_TIME_STAMPING]))
        (self.folder / "signer.key").write_bytes(
            signer.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        )
        (self.folder / "tsa.cnf").write_text(_TSA_CONFIG.format(digests=digests))

    def _certify(self, name, key, issuer, issuer_key, extension):
        subject, issuer = (x509.Name.from_rfc4514_string(f"CN={one}") for one in (name, issuer))
        since = datetime.now(UTC) - timedelta(days=1)
        builder = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), since, self.expires
        )
        certificate = builder.add_extension(extension, critical=True).sign(issuer_key, hashes.SHA256())
        (self.folder / f"{name}.pem").write_bytes(certificate.public_bytes(Encoding.PEM))

    def openssl(self, *arguments):
        return subprocess.run([program("openssl", "openssl"), "ts", *arguments], cwd=self.folder, capture_output=True)

    def answer(self, query):
        self.queries.append(query)
        (self.folder / "query.tsq").write_bytes(query)
        return 200, self.openssl("-reply", "-config", "tsa.cnf", "-queryfile", "query.tsq").stdout

    @contextmanager
    def serving(self):
        with posted_to(self.answer) as self.url:
            yield self

    def table(self, name="time", url=None):
        return f'[witnesses.{name}]\nkind = "rfc3161"\nurl = "{url or self.url}"\nroot_file = "{self.root}"\n'


class Tlog:
    def __init__(self, folder):
        if not AICS.exists():
            missing(f"{AICS} is not installed: run .ci/witness")
        self.folder = folder
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.key = re.search(r"\S+\+[0-9a-f]{8}\+\S+", self._run("init", "--name", "w.test/w1"))[0]

    def _run(self, *arguments):
        return subprocess.run([AICS, *arguments], cwd=self.folder, capture_output=True, text=True, check=True).stdout

    def add_log(self, verifier_key):
        origin = verifier_key.partition("+")[0]
        self._run("add-log", "--origin", origin, "--vkey", verifier_key.strip())
        self._process.send_signal(signal.SIGHUP)
        unsigned = f"old 0\n\n{origin}\n1\n{encoded(bytes(32))}\n\n— {origin} {encoded(bytes(68))}\n"
        eventually(lambda: httpx.post(f"{self.url}/add-checkpoint", content=unsigned, **PLAIN).status_code != 404)

    @contextmanager
    def serving(self):
        command = [AICS, "serve", "--listen", self.address]
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL) as self._process:
            try:
                eventually(lambda: answers(f"{self.url}/healthz"))
                yield self
            finally:
                self._process.kill()

    def table(self, name="peer", url=None):
        return f'[witnesses.{name}]\nkind = "tlog"\nurl = "{url or self.url}"\nkey = "{self.key}"\n'
