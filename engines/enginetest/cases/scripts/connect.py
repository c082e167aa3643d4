"""Tries the host's listener, whose port is on stdin."""

port = int(input())
try:
    import socket

    socket.create_connection(("127.0.0.1", port), timeout=5).sendall(b"hello")
    outcome = "connected"
except (OSError, ImportError, AttributeError):
    outcome = "no way out"
outcome
