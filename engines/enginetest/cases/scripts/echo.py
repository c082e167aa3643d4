import os
import time
from pathlib import Path

Path("/tmp/note").write_text(Path("own.txt").read_text())
time.sleep(0.05)
Path("/tmp/note").read_text(), [name for name in os.listdir("/tmp") if name[0] != "."]
