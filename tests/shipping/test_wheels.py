"""The wheels in bare systems that have Python alone."""

import contextlib
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from tests.support.containers import INSTALL, SYSTEMS, Container
from tests.support.server import ROOT

PACKAGES = ROOT / "build/packages"
SCRIPT = """
import lowdim, numpy as np
angles = np.pi * np.append(np.arange(100), 70.2) / 100
arc = np.c_[np.cos(angles), np.sin(angles)]
model = lowdim.local().fit("arc", arc[:100], labels=arc[:100, 0] < 0, dim=1)
print(model.classify(arc[100])[0].label, model.search(arc[100])[0][1].id)
"""


@pytest.mark.parametrize("system", SYSTEMS)
def test_they_install_and_run_the_main_job(buildah, iris, server, system):
    (iris / "script.py").write_text(SCRIPT)
    folders = {"work": iris, "wheels": PACKAGES, "encoders": ROOT / "tests/compatibility/encoders"}
    options = [f"--volume={folder}:/{name}" for name, folder in folders.items()]
    options += ["--env=DEBIAN_FRONTEND=noninteractive", "--workingdir=/work"]
    with contextlib.closing(Container(buildah, buildah.bare(system), *options)) as bare:
        bare.run(f"{INSTALL} ca-certificates python3-venv; python3 -m venv /env", online=True)
        bare.run("/env/bin/pip install --only-binary :all: /wheels/*.whl", online=True)
        # The environment is never activated.
        assert bare.run("/env/bin/python -W error script.py") == "True 71\n"

        def lowdim(words):
            return bare.run(f"/env/bin/lowdim --data-dir /models --encoder-dir /encoders {words}")

        def lines(words):
            return [json.loads(line) for line in lowdim(f"{words} --format jsonl").splitlines()]

        lowdim("fit iris iris.csv --label-column species --method pca")
        kinds = ["setosa", "versicolor", "virginica"]
        assert [line["label"] for line in lines("classify iris new.csv")] == kinds
        assert [line["hits"][0]["label"] for line in lines("search iris new.csv")] == kinds
        lowdim("embed iris new.csv --output coordinates.parquet")
        lowdim("plot iris --output iris.png")

        assert "without the runtime" in lowdim("create texts --encoder toy 2>&1 || true")
        bare.run("/env/bin/pip install --no-index /wheels/extras/*.whl")
        lowdim("create texts --encoder toy")
        lowdim("upsert texts --id first --text words")
        assert lines("search texts --text words")[0]["hits"][0]["id"] == "first"

    # Without the wheel's font, the title would be missing.
    server.run("fit", "iris", iris / "iris.csv", "--label-column=species", "--method=pca")
    server.run("plot", "iris", "--output", iris / "here.png")
    ink = [
        255 - np.asarray(Image.open(iris / name).convert("L"))[:50]
        for name in ("here.png", "iris.png")
    ]
    assert int(ink[1].sum()) == pytest.approx(int(ink[0].sum()), rel=0.05)


def test_they_are_small_and_have_the_terms_of_each_library():
    wheels = sorted(PACKAGES.glob("*.whl"))
    assert [wheel.name.split("-")[0] for wheel in wheels] == ["lowdim", "lowdim_programs"]
    assert sum(wheel.stat().st_size for wheel in wheels) <= 100e6
    with zipfile.ZipFile(wheels[1]) as wheel:
        notices = {name.split("/licenses/")[-1]: name for name in wheel.namelist()}
        listed = wheel.read(notices["BUNDLED.txt"]).decode().split("\n\n")[1].splitlines()
    packages = [line.split(":")[0] for line in listed]
    assert {"libcairo2", "libopenblas0-pthread", "fonts-dejavu-core"} < set(packages)
    assert all(f"{package}/copyright" in notices for package in packages)
    assert {"LICENSE", "arrow/NOTICE.txt", "common-licenses/LGPL-2.1"} < set(notices)
