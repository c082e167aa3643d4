from pathlib import Path

big = Path("big.txt")
size = len(big.read_bytes())
try:
    with big.open("a") as file:
        file.write("more")
    appended = "appended"
except OSError:
    appended = "no room to append"
try:
    big.resolve().write_text("by its real name")
except OSError:
    pass
big.write_text("new")
size, appended, big.read_text()
