import json
import re
from collections import Counter, defaultdict

orders = [
    {"id": i, "customer": f"c{i % 7}", "total": round(i * 3.7 % 50, 2), "note": f"ship by {i % 28}"}
    for i in range(50)
]
spent: dict[object, float] = defaultdict(float)
for order in orders:
    spent[order["customer"]] += float(str(order["total"]))


def day(note: object) -> int:
    return int(re.findall(r"\d+", str(note))[0])


busiest = Counter(day(order["note"]) % 7 for order in orders).most_common(2)
best = sorted(spent.items(), key=lambda item: -item[1])[:3]
print(json.dumps({"best": [(name, round(total, 2)) for name, total in best], "busiest": busiest}))
