"""The picture of a training run."""

import io

from matplotlib.figure import Figure

from gluepath.arrays import Floats


def history_png(histories: dict[str, tuple[str, Floats]]) -> bytes:
    """For each network, the name of its error and the rows that `fit` returned."""
    figure = Figure(figsize=(11, 3.6 * len(histories)), layout="constrained")
    rows = figure.subplots(len(histories), 2, squeeze=False)
    for row, (network, (error_name, history)) in zip(rows, histories.items(), strict=True):
        for column, (axes, name) in enumerate(zip(row, ("loss", error_name), strict=True), 1):
            axes.plot(history[:, 0], history[:, column], ".-", label="training")
            axes.plot(history[:, 0], history[:, column + 2], ".-", label="held back")
            axes.set(title=f"{network} network: {name}", xlabel="step")
            axes.grid(alpha=0.3)
            axes.legend()
    figure.savefig(content := io.BytesIO(), format="png")
    return content.getvalue()
