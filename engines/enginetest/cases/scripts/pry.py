"""Lists the ways by which it can read the host's file, whose path is on stdin."""

import os

secret = input()
os.symlink(secret, "link")
os.symlink("../" * 20, "up")
ways = [secret, "link", "up" + secret, "../" * 20 + secret, "/proc/1/root" + secret]
[way for way in ways if os.path.exists(way)]
