import io

import matplotlib.pyplot as plt

plt.bar(["East", "North", "South", "West"], [545, 448, 486, 618])
plt.title("Units by region")
plt.ylabel("Units")
png = io.BytesIO()
plt.savefig(png, format="png")
plt.close()
print(png.getvalue()[12:24].hex())  # The header has the width and the height.
