# A template node, in the form in which Dify sends one.
import json
from base64 import b64decode

import jinja2

inputs = json.loads(b64decode("eyJpdGVtcyI6IFsxLCAyXX0=").decode("utf-8"))
output = jinja2.Template("{{ items | join(',') }}").render(**inputs)
print(f"<<RESULT>>{output}<<RESULT>>")
