import os
import random
import secrets
import tempfile
import uuid

print(random.random(), os.urandom(8), secrets.token_hex(), uuid.uuid4(), tempfile.mktemp(), sep="\n")
