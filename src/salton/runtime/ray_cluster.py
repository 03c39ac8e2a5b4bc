"""Connects to a Ray cluster, or starts one that stays on this machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from salton.errors import ClusterError, InputError, missing_extra

LOCAL = "local"


def import_ray() -> Any:
    if find_spec("ray") is None:
        raise missing_extra("--ray", "ray")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    return ray


@contextmanager
def kept_to_this_machine() -> Iterator[None]:
    """A Ray that is started within listens on loopback only, and contacts no other host."""
    import_ray()
    from ray._private import node, ray_constants

    with ExitStack() as restoring:

        def replace(owner: object, name: str, value: object) -> None:
            restoring.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        # This is Ray's one switch for loopback, on every system. Its processes read the variable.
        variable = ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR
        if variable in os.environ:
            restoring.callback(os.environ.update, {variable: os.environ[variable]})
        restoring.callback(os.environ.pop, variable)
        os.environ[variable] = "0"
        replace(ray_constants, "ENABLE_RAY_CLUSTER", False)
        # Even with the dashboard and usage reports off, the API server asks the clouds' metadata
        # addresses where it is, and Ray has no setting against that.
        replace(node.Node, "start_api_server", lambda *_, **__: None)
        yield


def keep_replica_to_its_node() -> None:
    """A Serve replica must call this as it starts, or it listens on every address."""
    import ray
    from ray.serve._private import replica

    listen, host = replica.add_port_to_grpc_server, ray.util.get_node_ip_address()
    own = f"[{host}]:0" if ":" in host else f"{host}:0"
    replica.add_port_to_grpc_server = lambda server, _: listen(server, own)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A program's own connection to Ray is used as it is."""
    ray = import_ray()
    if not isinstance(address, str) or not address or "://" in address:
        raise InputError(
            f'a Ray address is "local", "auto" or HOST:PORT, not {address!r}; run Salton on a '
            "machine of the cluster"
        )
    if ray.is_initialized():
        yield
        return
    quietly = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address == LOCAL:
            with kept_to_this_machine():
                ray.init(LOCAL, include_dashboard=False, **quietly)
        else:
            ray.init(address, **quietly)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise ClusterError(f"cannot reach Ray at {address} ({cause_of(error)})") from error
    try:
        yield
    finally:
        ray.shutdown()


def cause_of(error: BaseException) -> str:
    """Ray's messages hold whole tracebacks, which end in the cause."""
    return (str(error).strip().splitlines() or [type(error).__name__])[-1]
