"""Two Ray nodes on loopback. Prints their address, and kills the second at the first line of input.

Even with its dashboard and usage statistics off, Ray's head starts the dashboard's process, which
asks the clouds' metadata addresses where it is, and reports to Ray's makers. No setting stops
that, so this never starts the process.
"""

import contextlib
import os
import sys
from unittest import mock

import psutil

# Without this, Ray finds its own address by a socket aimed at a public DNS server.
assert os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"


def main():
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    node = {
        "node_ip_address": "127.0.0.1",
        "num_cpus": 2,
        # Ray only counts GPUs, so they need not exist.
        "num_gpus": 1,
        # Where it finds a TPU, it asks the metadata server about it.
        "resources": {"TPU": 0},
        "include_dashboard": False,
        "include_log_monitor": False,
        "dashboard_agent_listen_port": 0,
        "no_monitor": True,
    }
    notice_loss_soon = {
        "health_check_initial_delay_ms": 0,
        "health_check_period_ms": 500,
        "health_check_timeout_ms": 30_000,
    }
    cluster = Cluster()
    family = set()
    try:
        with mock.patch.object(Node, "start_api_server"):
            head = cluster.add_node(**node, _system_config=notice_loss_soon)
        assert "dashboard" not in head.all_processes
        os.environ["SECOND_NODE"] = "yes"
        second = cluster.add_node(**node)
        print(cluster.address, flush=True)
        if sys.stdin.readline():
            family.update(psutil.Process().children(recursive=True))
            cluster.remove_node(second, allow_graceful=False)
            sys.stdin.read()
    finally:
        # Agents and half-started workers outlive their node by a minute or so.
        for process in family.union(psutil.Process().children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


if __name__ == "__main__":
    main()
