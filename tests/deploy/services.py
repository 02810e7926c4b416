"""nginx and an S3 server on loopback, set up from the files in deploy/."""

import json
import os
import secrets
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import s3fs

from benchmarks.harness import ROOT, wait_for

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
WEED = shutil.which("weed")


def free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def shipped(name, changes):
    """A file of deploy/, with only the addresses, paths and secrets changed."""
    text = (ROOT / "deploy" / name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


def settings(s3_port):
    text = shipped(
        "viz-attn.env",
        {
            "https://s3.example.org": f"http://127.0.0.1:{s3_port}",
            "viz.example.org": "localhost",
            "change-me": secrets.token_hex(),
        },
    )
    return dict(line.split("=", 1) for line in text.splitlines() if line[:1] not in "#")


@contextmanager
def running(command, folder, stop):
    with (
        (folder / "output").open("a") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as process,
    ):
        try:
            yield process
        finally:
            stop(process)


@contextmanager
def seaweedfs(folder):
    """Gives the replicas' settings at once. `bucket` waits until it serves."""
    parts = [f"-{p}.port{g}" for p in ("s3", "master", "volume", "filer") for g in ("", ".grpc")]
    ports = free_ports(len(parts))
    env = settings(ports[0])
    keys = {"accessKey": env["FSSPEC_S3_KEY"], "secretKey": env["FSSPEC_S3_SECRET"]}
    user = {"name": "viz-attn", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    command = [
        *(WEED, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
        *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=100"),
        *("-volume.max=30", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"),
        *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"),
        *(f"{part}={port}" for part, port in zip(parts, ports, strict=True)),
    ]
    with running(command, folder, subprocess.Popen.kill) as process:
        yield env, process


def bucket(env, process):
    """Makes the store's bucket, and gives a client of the test's own."""
    wait_for(f"{env['FSSPEC_S3_ENDPOINT_URL']}/status", process)
    client = s3fs.S3FileSystem(
        endpoint_url=env["FSSPEC_S3_ENDPOINT_URL"],
        key=env["FSSPEC_S3_KEY"],
        secret=env["FSSPEC_S3_SECRET"],
        client_kwargs={"region_name": env["AWS_DEFAULT_REGION"]},
        use_listings_cache=False,
    )
    client.mkdir(env["VIZ_ATTN_STORE"].split("/")[2])
    return client


@contextmanager
def nginx(folder, replicas):
    [port], ports = free_ports(1), [address.rpartition(":")[2] for address in replicas]
    site = shipped(
        "nginx.conf",
        {
            "listen 80;": f"listen 127.0.0.1:{port};",
            ":8501;": f":{ports[0]};",
            ":8502;": f":{ports[1]};",
            "viz.example.org": "localhost",
            "/var/log/nginx": str(folder),
        },
    )
    (folder / "site.conf").write_text(site)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; pid nginx.pid; events {}"
        f"http {{ access_log off; {temporary} include site.conf; }}"
    )
    command = [NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with running(command, folder, subprocess.Popen.terminate) as process:
        wait_for(f"http://127.0.0.1:{port}/_stcore/health", process)
        yield f"http://localhost:{port}"
