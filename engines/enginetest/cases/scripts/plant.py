"""Lists what an earlier run of this script left, and then leaves all that it can."""

import builtins
import json
import os
import sys

places = [f"{folder}/planted" for folder in ("/tmp", "/mnt/data", "/dev/shm", "/usr/lib", "/")]
found = [place for place in places if os.path.exists(place)]
found += [holder.__name__ for holder in (builtins, json, sys) if hasattr(holder, "planted")]
found += ["variable"] * ("planted" in globals()) + ["environment"] * ("PLANTED" in os.environ)

planted = builtins.planted = json.planted = sys.planted = os.environ["PLANTED"] = "yes"
for place in places:
    try:
        open(place, "w").close()
    except OSError:
        continue
found
