import json

document = [{"id": i, "name": f"item {i}", "tags": ["a", "b"], "price": i / 8} for i in range(5000)]
for _ in range(25):
    document = json.loads(json.dumps(document))
print(document[-1])
