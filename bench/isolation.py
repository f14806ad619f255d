"""Puts the harness, and so every contestant, on a network with nothing but loopback.

Some peers listen on every interface, or connect to whatever the host's name resolves to.
"""

import os
import socket
import sys

from .process import BenchError, timed

OUTER_NETWORK = "BENCH_OUTER_NETWORK"


def isolate() -> None:
    """Starts this program again inside new namespaces, and returns only there."""
    network = os.readlink("/proc/self/ns/net")
    if os.environ.pop(OUTER_NETWORK, network) != network:
        socket.sethostname("localhost")
        timed(["ip", "link", "set", "lo", "up"])
        return

    unshare = ["unshare", "--net", "--uts"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    try:
        timed([*unshare, "true"])
    except BenchError as error:
        raise BenchError(
            f"{error}\nThe benchmarks need a network namespace. Run them as root, "
            "or on a machine that allows user namespaces."
        ) from error
    os.environ[OUTER_NETWORK] = network
    os.execvp("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]])
