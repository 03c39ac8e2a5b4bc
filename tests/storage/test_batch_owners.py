"""A batch belongs to the code that opened it."""

import asyncio
import multiprocessing
import os

import pytest
from helpers import TOKEN, served

import salton

needs_fork = pytest.mark.skipif(os.name == "nt", reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def beside_a_failing_batch(index, writer, is_started_inside):
    """What another task's `add` gives, while a batch is open that then fails."""

    async def add():
        return writer.add([{"id": "other"}])

    async def main():
        task = None if is_started_inside else asyncio.create_task(add())
        with pytest.raises(KeyError), index.batch():
            index.add([{"id": "own"}])
            await asyncio.wait([task := task or asyncio.create_task(add())])
            raise KeyError
        return task.exception() or task.result()

    return asyncio.run(main())


@pytest.mark.parametrize("is_started_inside", [True, False])
@pytest.mark.parametrize("is_shared", [True, False])
def test_another_task_is_refused_at_once(index, is_shared, is_started_inside):
    writer = index if is_shared else salton.open(index.path, timeout=float("inf"))
    outcome = beside_a_failing_batch(index, writer, is_started_inside)
    assert isinstance(outcome, salton.LockTimeoutError)
    assert "asyncio task" in str(outcome)
    assert (len(index), writer.add([{"id": "other"}]), len(index)) == (0, 1, 1)


def test_another_task_of_a_client_commits_by_itself(index):
    with served(index.path, "--token", TOKEN, "--writable") as server:
        client = salton.open(server.url, token=TOKEN)
        assert beside_a_failing_batch(client, client, True) == 1
    assert ("other" in index, "own" in index) == (True, False)


def test_a_batch_owns_the_loop_that_it_runs(index):
    async def add():
        index.add([{"id": "a"}])

    with index.batch():
        asyncio.run(add())
        assert len(index) == 0
    assert len(index) == 1


@needs_fork
def test_a_child_forked_inside_a_batch_commits_by_itself(index):
    child = multiprocessing.get_context("fork").Process(target=index.add, args=([{"id": "child"}],))
    with pytest.raises(KeyError), index.batch():
        index.add([{"id": "parent"}])
        child.start()
        raise KeyError
    child.join(60)
    assert (child.exitcode, "child" in index, "parent" in index) == (0, True, False)


@needs_fork
def test_a_child_that_leaves_its_parents_batch_disturbs_nothing(index):
    child = None
    try:
        with index.batch():
            index.add([{"id": "a", "text": "cat"}])
            if child := os.fork():
                status = os.waitpid(child, 0)[1]
                assert len(index) == 0
                with pytest.raises(salton.LockTimeoutError):
                    salton.open(index.path, timeout=0).add([{"id": "b"}])
    except salton.StorageError as error:
        os._exit(7 if "forked inside a batch" in str(error) else 1)
    finally:
        if child == 0:
            os._exit(1)
    assert os.waitstatus_to_exitcode(status) == 7
    assert salton.open(index.path).search("cat").ids == ["a"]
