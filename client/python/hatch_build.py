"""Generates the package lowdim.v1 from the .proto files."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateMessages(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        protos, package = root / "../../proto", root / "lowdim/v1"
        if not (root / "PKG-INFO").exists():  # A source distribution has them generated.
            shutil.rmtree(package, ignore_errors=True)
            names = sorted(path.relative_to(protos) for path in protos.glob("lowdim/v1/*.proto"))
            protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I."]
            outputs = [f"--python_out={root}", f"--pyi_out={root}"]
            subprocess.run([*protoc, *outputs, *names], cwd=protos, check=True)
            (package / "__init__.py").write_text('"""The messages of the API."""\n')
        code = (package / "service_pb2.py").read_text()
        (generator,) = re.findall(r"Protobuf Python Version: (\S+)", code)
        build_data["dependencies"].append(f"protobuf>={generator}")
