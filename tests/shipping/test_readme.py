"""Each command of the README, in a folder that has the checkout's files and an environment."""

import json
import os
import re
import subprocess

from tests.support.server import ROOT, free_port


def test_every_command_runs(iris, wait_until):
    blocks = re.findall(r"```(\w*)\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    assert {language for language, _ in blocks} == {"sh", "python"}
    for name in ["run", "build", "client"]:
        (iris / name).symlink_to(ROOT / name)
    subprocess.run(["/usr/bin/python3", "-m", "venv", iris / "env"], check=True)
    address, web = (f"127.0.0.1:{free_port()}" for _ in range(2))
    variables = {"LOWDIM_LISTEN": address, "LOWDIM_SERVER": address, "no_proxy": "127.0.0.1"}
    variables["PATH"] = f"{iris}/env/bin:{os.environ['PATH']}"
    place = {"cwd": iris, "env": os.environ | variables, "text": True}
    printed, server = "", None
    try:
        for language, block in blocks:
            if language == "python":
                printed += subprocess.check_output(["python", "-c", block], **place)
                continue
            for line in block.replace("127.0.0.1:8080", web).splitlines():
                if line.startswith("lowdim-server"):
                    server = subprocess.Popen(line.split(), **place)
                    health = ["lowdim", "--server", address, "health"]
                    wait_until(lambda health=health: subprocess.run(health).returncode == 0)
                elif line == "./run test":  # It would run the other tests once more.
                    assert line in (ROOT / ".ci/run").read_text().splitlines()
                else:
                    printed += subprocess.check_output(
                        ["bash", "-c", line.replace("curl", "curl -s")],
                        stderr=subprocess.STDOUT,
                        **place,
                    )
    finally:
        if server is not None:
            server.terminate()
            server.wait()
    assert float(re.search(r"Accuracy (\d\.\d+)", printed)[1]) > 0.885
    assert all(kind in printed for kind in ["setosa", "versicolor", "virginica"])
    assert len((iris / "coordinates.csv").read_text().splitlines()) == 4
    assert "(5, 2)\n" in printed
    results = json.loads(printed[printed.index('{"version"') :].splitlines()[0])["results"]
    assert [one["label"] for one in results] == ["setosa", "versicolor", "virginica"]
