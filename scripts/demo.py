"""Set up the virtual environment and plan a path for a simulated scan, into demo-output/."""

from environment import ROOT, run, set_up

OUTPUTS = ("demo-output/path.csv", "demo-output/path.png", "demo-output/report.html")

if __name__ == "__main__":
    set_up()
    (ROOT / "demo-output").mkdir(exist_ok=True)
    run("gluepath", "run", "scripts/demo-sole.pcd", *(word for output in OUTPUTS for word in ("-o", output)))
    print("Wrote", *(ROOT / output for output in OUTPUTS), sep="\n  ")
