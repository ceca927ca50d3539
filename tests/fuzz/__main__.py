"""Fuzzes each parser, from valid inputs and from every input that once found a fault.

A new find is saved in build/fuzz. Once it is mended, move it to tests/fuzz/finds/TARGET.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.fuzz.seeds import EXPORTS, all_seeds
from tests.support.server import ROOT

SEEDS = all_seeds()
FOLDER = ROOT / "build/fuzz"


def fuzz(target: str, seconds: int, seed: int) -> bool:
    corpus = FOLDER / target
    shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True)
    for number, content in enumerate(SEEDS[target]):
        (corpus / f"seed-{number}").write_bytes(content)
    for find in (ROOT / "tests/fuzz/finds" / target).glob("*"):
        shutil.copy(find, corpus)
    command = [f"{ROOT}/build/asan/bin/lowdim-fuzz", f"--target={target}", str(corpus)]
    command += [f"-seed={seed}", f"-max_total_time={seconds}", f"-artifact_prefix={corpus}-"]
    command += ["-timeout=30", "-malloc_limit_mb=1024", "-rss_limit_mb=4096"]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        if target == "request":
            (models := Path(scratch) / "models").mkdir()
            for export in EXPORTS:
                shutil.copy(export, models)
            # The server's own threads allocate between inputs.
            command += [f"--models={models}", "-detect_leaks=0"]
        settings = {"TMPDIR": scratch, "UBSAN_OPTIONS": "print_stacktrace=1"}
        done = subprocess.run(command, env=os.environ | settings, stderr=subprocess.PIPE)
    log = done.stderr.decode(errors="replace")
    ends = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", log)
    if done.returncode != 0 or not ends:
        print(f"{target} failed:\n{log[-6000:]}", flush=True)
        return False
    print(f"{target}: {int(ends[0][0]):,} inputs, {ends[0][1]} edges, no fault", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run fuzz", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SEEDS, default=list(SEEDS))
    parser.add_argument("--seconds", type=int, default=10, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    flags = parser.parse_args()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda name: fuzz(name, flags.seconds, flags.seed), flags.only))
    sys.exit(0 if all(passed) else 1)


main()
