# From the repository's root: docker build -f deploy/Dockerfile -t causelog:0.2.0 .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/causelog \
    && /opt/causelog/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[llm]"

FROM python:3.11-slim
RUN groupadd --gid 10001 causelog \
    && useradd --no-log-init --uid 10001 --gid 10001 --home-dir /var/lib/causelog causelog \
    && install -d -o 10001 -g 10001 -m 0700 /var/lib/causelog
COPY --from=build /opt/causelog /opt/causelog
ENV PATH=/opt/causelog/bin:$PATH
ENV CAUSELOG_HOME=/var/lib/causelog
USER 10001:10001
WORKDIR /var/lib/causelog
VOLUME /var/lib/causelog
EXPOSE 8787
HEALTHCHECK --interval=10s --timeout=6s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8787/readyz')"]
ENTRYPOINT ["causelog"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8787"]
