import re

log = "".join(
    f"2025-01-{i % 28 + 1:02} user{i}@example.com GET /page/{i} 200\n" for i in range(9999)
)
line = re.compile(r"(\d{4})-(\d\d)-(\d\d) (\w+)@([\w.]+) (GET|POST) (\S+) (\d+)")
print(sum(len(line.findall(log)) + len(re.sub(r"\d+", "#", log)) for _ in range(10)))
