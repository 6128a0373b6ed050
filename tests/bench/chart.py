"""chart.py JSON FILE: a panel of bars for each title, from {title: {system: figure}}."""

import json
import sys

import matplotlib.pyplot as plt

panels = json.loads(sys.argv[1])
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tarn", "font.size": 9})
sizes = [len(bars) + 1 for bars in panels.values()]
figure, axes = plt.subplots(
    len(panels), figsize=(7, 0.32 * sum(sizes)), height_ratios=sizes, squeeze=False
)
for (title, bars), [panel] in zip(panels.items(), axes, strict=True):
    colours = ["#1f6f8b" if name == "Tarn" else "#b0b7bc" for name in bars]
    drawn = panel.barh(list(bars), list(bars.values()), color=colours)
    panel.bar_label(drawn, [f"{x:,.{int(x < 100)}f}" for x in bars.values()], padding=3)
    panel.set_title(title, loc="left", fontweight="bold", fontsize=9)
    panel.set(xticks=[], xlim=(0, 1.12 * max(bars.values())))
    panel.invert_yaxis()
    panel.spines[["top", "right", "bottom"]].set_visible(False)
figure.tight_layout()
figure.savefig(sys.argv[2], metadata={"Date": None, "Creator": None})
