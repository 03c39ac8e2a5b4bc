"""A sharded index in one process, without Ray."""

import pickle

import pytest
from helpers import EXAMPLE, cli, cli_json
from twins import assert_alike, edit, pair_in

import salton
from salton.cluster.replica import Replica
from salton.cluster.scatter_gather import DistributedScorers
from salton.index.sharding import shard_of
from salton.store import disk


def shards_of(index):
    return [salton.open(path) for path in sorted(index.path.glob("shard-*"))]


def test_it_equals_one_index_after_any_edits(tmp_path):
    single, sharded = pair_in(tmp_path)
    for seed in range(10):
        edit((single, sharded), seed, 160 if seed == 0 else 30)
    assert_alike(single, sharded)
    sharded.compact()
    assert sharded.info()["segments"] == 4 == len(list(sharded.path.rglob("*.segment")))
    assert_alike(single, salton.open(sharded.path))


def test_scattering_over_replicas_equals_one_index(tmp_path):
    """The cluster's own search code, with a pickle in place of the network."""
    single, sharded = pair_in(tmp_path)
    replicas = [Replica(sharded.path, shard) for shard in range(4)]

    def send(calls):
        calls = pickle.loads(pickle.dumps(calls))
        return pickle.loads(pickle.dumps({n: replicas[n](*call) for n, call in calls.items()}))

    sharded._scorers = lambda at: DistributedScorers(
        at, sharded._directory.analyzer, sharded._workers, send
    )
    for seed in range(3):
        edit((single, sharded), seed)
        assert_alike(single, sharded)


def test_each_shard_is_an_index_of_the_ids_that_hash_to_it(tmp_path):
    single, sharded = pair_in(tmp_path)
    edit((single, sharded), 0)
    edit((single, sharded), 1)
    ids = single.search("NOT zebra", mode="boolean", k=500).ids
    for number, shard in enumerate(shards_of(sharded)):
        own = {id for id in ids if shard_of(id.encode(), 4) == number}
        assert set(shard.search("NOT zebra", mode="boolean", k=500).ids) == own != set()
        with pytest.raises(salton.StorageError, match="through the whole index"):
            shard.delete(own)


def test_the_hash_is_stable():
    assert [shard_of(id, 4096) for id in (b"a", b"papers#17", "é".encode())] == [3615, 3563, 3251]


def test_all_shards_change_at_once_or_not_at_all(tmp_path, monkeypatch):
    single, sharded = pair_in(tmp_path)
    edit((single, sharded), 0)
    files = set(sharded.path.rglob("*"))

    def fail(source, target):
        raise OSError("no room")

    with monkeypatch.context() as patch:
        patch.setattr(disk, "rename", fail)
        with pytest.raises(salton.StorageError):
            edit([sharded], 1)
    assert set(sharded.path.rglob("*")) == files
    assert_alike(single, salton.open(sharded.path))


def test_a_missing_shard_is_an_error(tmp_path):
    _, sharded = pair_in(tmp_path)
    edit([sharded], 0)
    (sharded.path / "shard-0002").rename(tmp_path / "elsewhere")
    with pytest.raises(salton.DamagedIndexError, match="shard-0002"):
        salton.open(sharded.path)


def test_on_the_command_line(tmp_path):
    cli("index", tmp_path / "i", EXAMPLE, "--model", "none", "--shards", 3)
    assert cli_json("search", tmp_path / "i", "vpn") == cli_json(
        "search", EXAMPLE, "vpn", "--mode", "bm25"
    )
    assert "has 3 shards" in cli("index", tmp_path / "i", "--shards", 2, status=1).stderr
