"""On a real cluster of three nodes, on this machine."""

import csv
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
import pytest
from helpers import EXAMPLE, cli, served
from twins import assert_alike, edit, pair_in

import salton
from salton.cluster.serving import ClusterIndex, deployed
from salton.ingest.ray_pipeline import placement_for
from salton.runtime.ray_cluster import import_ray, kept_to_this_machine

pytestmark = pytest.mark.slow


@pytest.fixture(scope="class")
def cluster():
    ray = import_ray()
    from ray.cluster_utils import Cluster

    with kept_to_this_machine():
        small = {"object_store_memory": 200 << 20, "node_ip_address": "127.0.0.1"}
        nodes = Cluster(True, head_node_args={"num_cpus": 0, "include_dashboard": False} | small)
        for _ in range(2):
            nodes.add_node(num_cpus=1, **small)
        ray.init(nodes.address, log_to_driver=False)
        yield nodes.address
        ray.shutdown()
        nodes.shutdown()


def processes(title):
    """Of the cluster that these tests started."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [process] if title in " ".join(process.cmdline()) else []
    return found


def table_of_tickets(path, count):
    rng, words = np.random.default_rng(0), EXAMPLE.read_text().split()
    with path.open("w", newline="") as file:
        rows = ((f"t{n}", " ".join(rng.choice(words, 14))) for n in range(count))
        csv.writer(file).writerows([("id", "text"), *rows])
    return path


class TestOnACluster:
    def test_a_build_survives_a_killed_worker_and_a_rerun_skips_finished_work(
        self, cluster, tmp_path
    ):
        table, notes = table_of_tickets(tmp_path / "t.csv", 3000), tmp_path / "notes"
        notes.mkdir()
        (notes / "a.md").write_text("# Redis\n\nWe dropped it.")
        (notes / "broken.pdf").write_bytes(b"%PDF-1.4 nothing")
        sharded, killed = salton.create(tmp_path / "sharded", shards=4), []

        def stop(done, total):
            if done > 500:
                raise KeyboardInterrupt

        def kill(done, total):
            if not killed and (workers := processes("EmbeddingWorker")):
                killed.append(workers[0].kill())

        with pytest.raises(KeyboardInterrupt):
            sharded.sync(table, notes, ray=cluster, progress=stop)
        assert len(sharded) == 0
        report = sharded.sync(table, notes, ray=cluster, progress=kill)
        assert killed
        assert (report.documents, len(sharded), len(report.skipped)) == (3001, 3001, 1)
        assert 0 < report.embedded < 2600
        assert not list(sharded.path.glob("*.checkpoint"))

        table_of_tickets(table, 200)
        (notes / "a.md").write_text("# Redis\n\nWe took it back.")
        assert sharded.sync(ray=cluster).embedded == 1
        single = salton.create(None)
        single.sync(table, notes)
        for mode in salton.types.request.MODES:
            found = [
                each.search("redis OR printer", mode=mode, k=300) for each in (single, sharded)
            ]
            assert found[0].to_dict() == found[1].to_dict()

        table.write_text("id,text\na,b,c,d\ne,f\ng,h\n")
        with pytest.raises(salton.SourceError, match=r"t\.csv"):
            sharded.sync(ray=cluster)

    def test_a_source_is_tagged(self, cluster, tmp_path):
        index = salton.create(tmp_path / "tagged", shards=2)
        index.sync(table_of_tickets(tmp_path / "t.csv", 20), fields={"tenant": "a"}, ray=cluster)
        assert [document.fields for document in index] == [{"tenant": "a"}] * 20

    def test_replicas(self, cluster, tmp_path):
        single, sharded = pair_in(tmp_path)
        edit((single, sharded), 0)
        with deployed(sharded.path, cluster, replicas=2) as names:
            remote = ClusterIndex(sharded.path, names)
            assert_alike(single, remote)
            edit((single, sharded), 1)
            assert_alike(single, remote)

            expected, stop = single.search("cat dog", mode="bm25"), threading.Event()

            def search():
                answers = 0
                while not stop.is_set():
                    assert remote.search("cat dog", mode="bm25") == expected
                    answers += 1
                    time.sleep(0.02)
                return answers

            def replicas():
                return processes(f"ServeReplica:{names[1]}:")

            with ThreadPoolExecutor() as pool:
                load = [pool.submit(search) for _ in range(3)]
                time.sleep(1)
                victim, _ = replicas()
                victim.kill()
                deadline = time.monotonic() + 120
                while time.monotonic() < deadline and len(set(replicas()) - {victim}) < 2:
                    time.sleep(0.5)
                stop.set()
                assert all(each.result() > 5 for each in load)
            assert len(set(replicas()) - {victim}) == 2

            # With its folder gone, no replica of the shard can start again.
            (sharded.path / "shard-0001").rename(tmp_path / "elsewhere")
            for replica in replicas():
                replica.kill()
            with pytest.raises(salton.ClusterError, match="shard 1 has no replica"):
                remote.search("cat dog", mode="bm25")


def test_a_local_ray_builds_and_serves_and_stays_on_loopback(tmp_path):
    path = tmp_path / "index"
    assert "15 in the index" in cli("index", path, EXAMPLE, "--ray", "local", "--shards", 2).stdout
    with served(path, "--ray", "local", "--replicas", 1) as server:
        assert salton.open(server.url).search("vpn") == salton.open(path).search("vpn")
        family = psutil.Process(server.pid).children(recursive=True)
        sockets = [each for process in family for each in process.net_connections()]
        addresses = {end.ip for each in sockets for end in (each.laddr, each.raddr) if end}
        assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
        assert not any("dashboard.py" in " ".join(process.cmdline()) for process in family)
    assert server.returncode == 0
    assert not psutil.wait_procs(family, 30)[1]


def test_gpus_are_used_where_the_vectors_allow():
    resources = {"CPU": 16.0, "GPU": 2.0}
    assert placement_for(salton.VectorSpace("m", 3, precision="float32"), resources) == ("cuda", 2)
    assert placement_for(salton.VectorSpace("m", 3, precision="int8"), resources) == ("cpu", 16)
