"""A real Ray on loopback. It runs in a private network namespace, so that it could reach nothing else if it tried."""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import psutil
import pytest

from rlcore.cli import main

ROOT = Path(__file__).parents[2]
OPTIONS = ["--vary", "alpha=0.2,0.6", "--seeds", "5", "--episodes", "5", "--by-seed", "--quiet", "--csv"]
OWN_CODE = ["sweep", f"sarsa,{ROOT / 'examples/my_agent.py'}", str(ROOT / "examples/my_env.py"), *OPTIONS]
RLCORE = [sys.executable, "-m", "rlcore.cli"]
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
KEEP_TO_ITSELF = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # the second means loopback

pytestmark = pytest.mark.skipif(find_spec("ray") is None, reason="it needs the ray extra")


def test_ray_gives_the_same_table_and_keeps_to_loopback(tmp_path, monkeypatch):
    if sys.platform != "linux" or subprocess.run(["env", *ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("this system gives no private network namespace")
    monkeypatch.chdir(tmp_path)
    # Without this file Ray asks cloud metadata addresses where it is running, even with usage statistics off.
    Path("ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | KEEP_TO_ITSELF | {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT)}
    subprocess.run([*ISOLATED, sys.executable, __file__], env=environment, check=True, timeout=600)

    subprocess.run([*RLCORE, *OWN_CODE, "here.csv", "--cores", "1"], env=environment, check=True)
    assert pd.read_csv("here.csv")["score"].count() == 20
    assert Path("ray.csv").read_text() == Path("here.csv").read_text()
    assert pd.read_csv("trials.csv")["score"].max() == pytest.approx(-13)
    seen = json.loads(Path("seen.json").read_text())
    assert seen["workers"] > 0
    assert set(seen["addresses"]) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert seen["unroutable"] == 0


@pytest.mark.parametrize("address", ["local", "", "127.0.0.1", "127.0.0.1:port"])
def test_only_the_address_of_a_running_cluster_is_taken(address, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["sweep", "sarsa", "cliff", *OPTIONS, "-", "--ray", address]) == 2
    assert "is not a Ray address" in capsys.readouterr().err


def sweep_on_a_new_cluster():
    import ray

    with tempfile.TemporaryDirectory() as folder:  # a short path, for Ray's sockets
        cluster = ray.init("local", num_cpus=1, include_dashboard=False, object_store_memory=10**8, _temp_dir=folder)
        try:
            command = [*OWN_CODE, "ray.csv", "--ray", cluster.address_info["gcs_address"]]
            subprocess.run([*RLCORE, *command], check=True)
            tuning = ["tune", "cliff", "--algorithms", "value-iteration", "--seconds", "500", "--csv", "trials.csv"]
            subprocess.run([*RLCORE, *tuning, *command[-2:]], check=True)
            ends = [end for each in psutil.net_connections() for end in (each.laddr, each.raddr) if end]
            logs = Path(folder).glob("session_latest/logs/worker-*.out")
            workers = sum("run_job" in log.read_text() for log in logs)
        finally:
            ray.shutdown()
    names, counts = map(str.split, Path("/proc/net/snmp").read_text().splitlines()[:2])
    unroutable = int(counts[names.index("OutNoRoutes")])  # the kernel counts each try to reach another address
    seen = {"addresses": sorted({end.ip for end in ends}), "unroutable": unroutable, "workers": workers}
    Path("seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    sweep_on_a_new_cluster()
