"""One ZMQ connection, served by a thread of its own so that no interrupt can tear a message."""

import contextlib
import socket
import threading
from collections import deque
from collections.abc import Callable

import zmq
from zmq.utils.monitor import recv_monitor_message

_ENDINGS = zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED


class Pipe:
    """Carries whole messages. `received` and, once, `ended` are called on the pipe's thread.

    It never reconnects: a server that has restarted no longer holds the same fluid.
    """

    def __init__(
        self, address: str, received: Callable[[bytes], None], ended: Callable[[str], None]
    ) -> None:
        self._address = address
        self._received = received
        self._ended = ended
        self._outbox: deque[bytes] = deque()
        self._closing = False
        self._bell, self._ear = socket.socketpair()
        self._bell.setblocking(False)
        self._thread = threading.Thread(target=self._serve, name="super_hydro", daemon=True)

    def open(self) -> None:
        self._thread.start()

    def send(self, message: bytes) -> None:
        self._outbox.append(message)
        self._ring()

    def close(self) -> None:
        self._closing = True
        self._ring()

    def _ring(self) -> None:
        # A full bell has been rung already, and a closed one has no listener.
        with contextlib.suppress(OSError):
            self._bell.send(b"!")

    def _serve(self) -> None:
        reason = f"The connection to {self._address} failed."
        context = zmq.Context()
        try:
            reason = self._carry(context.socket(zmq.DEALER))
        except zmq.ZMQError as error:
            reason = f"Cannot connect to {self._address}: {error.strerror}."
        finally:
            self._ended(reason)
            context.destroy(linger=0)
            self._bell.close()
            self._ear.close()

    def _carry(self, dealer: "zmq.Socket[bytes]") -> str:
        dealer.linger = 0
        dealer.sndhwm = 0
        dealer.ipv6 = self._address.startswith("[")
        with dealer, dealer.get_monitor_socket(_ENDINGS) as monitor:
            dealer.connect(f"tcp://{self._address}")
            poller = zmq.Poller()
            for source in (dealer, monitor, self._ear):
                poller.register(source, zmq.POLLIN)
            while not self._closing:
                ready = dict(poller.poll())
                if self._ear.fileno() in ready:
                    self._ear.recv(4096)
                while self._outbox:
                    dealer.send(self._outbox.popleft())
                if dealer.poll(0):
                    self._received(dealer.recv())
                elif monitor in ready:
                    return self._explain(recv_monitor_message(monitor)["event"])
        return "The connection is closed. Launch or connect again."

    def _explain(self, event: int) -> str:
        if event == zmq.EVENT_CONNECT_RETRIED:
            return (
                f"No server answers at {self._address}. Start one with `super_hydro server` "
                "and use the address that it prints, or call launch()."
            )
        return f"The link to {self._address} was lost. Launch or connect again."
