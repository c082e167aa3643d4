import difflib
import textwrap

words = [f"w{i * i % 211}" for i in range(30_000)]
before = textwrap.wrap(" ".join(words), 60)
after = [line.replace("w4", "x4") if i % 3 else line for i, line in enumerate(before)]
pairs = zip(before, after, strict=True)
print(round(sum(difflib.SequenceMatcher(None, a, b).ratio() for a, b in pairs), 6))
