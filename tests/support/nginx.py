"""nginx as a reverse proxy on loopback, with a configuration of the test's own."""

import subprocess
from contextlib import contextmanager

from .servers import program

_CONFIG = """daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  server {{ listen 127.0.0.1:{port}; location / {{ return 404; }} {locations} }}
}}
"""


@contextmanager
def nginx(folder, port, locations):
    (folder / "nginx.conf").write_text(_CONFIG.format(port=port, locations=locations))
    command = [program("nginx", "nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.terminate()
