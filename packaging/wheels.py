"""Writes the wheels of the two programs, and of the encoders' runtime, from a finished build.

They unpack as an installation does: the programs into an environment's bin, and every library that
they load into its lib/lowdim. auditwheel is not used, since it leaves out X11, zlib and expat,
which a slim system lacks.

Usage: wheels.py BUILD OUTPUT
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path
from platform import freedesktop_os_release

from wheel.wheelfile import WheelFile

# Every system that pip accepts the wheel on has these, as new as they need to be.
OF_EVERY_SYSTEM = re.compile(r"(lib(c|m|mvec|dl|rt|pthread|resolv|gcc_s|stdc\+\+)|ld-linux.*)\.so")
OF_ENCODERS = re.compile(r"openvino|tbb|lowdim-onnx")
# These are headers or static libraries, so they are part of the programs themselves.
COMPILED_IN = [
    "libcli11-dev",
    "libeigen3-dev",
    "libhnswlib-dev",
    "libhwy-dev",
    "libstb-dev",
    "libtiff-dev",
    "nlohmann-json3-dev",
]
BOOST = Path("/usr/include/boost/beast.hpp")  # Its package is named for its version.
FONTS = [Path(f"/usr/share/fonts/truetype/dejavu/DejaVuSans{kind}.ttf") for kind in ("", "-Bold")]
PREFACE = """These packages of {system} are bundled. Those that end in -dev are compiled into the
programs. The others are shared libraries and fonts in lib/lowdim, which you may replace.
`apt-get source NAME=VERSION` on that system fetches the source of each. Its terms
are in the folder of its name, and the licences that those name are in common-licenses.

"""


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


@dataclass
class Wheel:
    name: str
    version: str
    root: Path

    @property
    def data(self) -> Path:
        return self.root / f"{self.name}-{self.version}.data"

    @property
    def libraries(self) -> Path:
        return self.data / "data/lib/lowdim"

    @property
    def notices(self) -> Path:
        return self.root / f"{self.name}-{self.version}.dist-info/licenses"

    def add(self, file: Path, folder: Path, name: str = "") -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(file, folder / (name or file.name)))

    def write(self, folder: Path, platform: str, *headers: str) -> None:
        tag = f"py3-none-{platform}"
        about = [f"Name: {self.name.replace('_', '-')}", f"Version: {self.version}", *headers]
        information = self.notices.parent
        (information / "METADATA").write_text("\n".join(["Metadata-Version: 2.1", *about, ""]))
        (information / "WHEEL").write_text(
            f"Wheel-Version: 1.0\nGenerator: lowdim\nRoot-Is-Purelib: false\nTag: {tag}\n"
        )
        folder.mkdir(parents=True, exist_ok=True)
        with WheelFile(folder / f"{self.name}-{self.version}-{tag}.whl", "w") as file:
            file.write_files(str(self.root))


def loaded_by(programs: list[Path]) -> dict[str, Path]:
    """The system's libraries that the programs load, directly or not, by the name they ask for."""
    found = re.findall(r"(\S+) => (/\S+)", output_of("ldd", *programs))
    return {
        name: Path(path).resolve()
        for name, path in found
        if not OF_EVERY_SYSTEM.match(name) and "/lib/lowdim/" not in path
    }


def package_of(file: Path) -> str:
    """A package may list its file under /lib, though that is a link to /usr/lib."""
    owners = output_of("dpkg-query", "--search", f"*{str(file).removeprefix('/usr')}")
    return owners.split(":")[0]


def add_notices(wheel: Wheel, packages: set[str]) -> None:
    for package in packages:
        wheel.add(Path(f"/usr/share/doc/{package}/copyright"), wheel.notices / package)
    shutil.copytree("/usr/share/common-licenses", wheel.notices / "common-licenses")
    form = "${Package}: ${source:Package}=${source:Version}\n"
    sources = output_of("dpkg-query", "--show", "--showformat", form, *sorted(packages))
    preface = PREFACE.format(system=freedesktop_os_release()["PRETTY_NAME"])
    (wheel.notices / "BUNDLED.txt").write_text(preface + sources)


def platform_of(files: list[Path]) -> str:
    """The tag names the oldest glibc that has every symbol which the files need."""
    symbols = output_of("objdump", "--private-headers", *files)
    glibc = max(map(int, re.findall(r" GLIBC_2\.(\d+)", symbols)))
    # The tag also promises only the C++ library that came with that glibc.
    cxx = max(map(int, re.findall(r" GLIBCXX_3\.4\.(\d+)", symbols)))
    glibc = max(glibc, {30: 35, 31: 39, 32: 39, 33: 39}.get(cxx, 34 if cxx < 30 else 41))
    return f"manylinux_2_{glibc}_{sysconfig.get_platform().split('-')[-1]}"


def main(build: Path, output: Path, scratch: Path) -> None:
    prefix = scratch / "prefix"
    output_of("cmake", "--install", build, "--prefix", prefix, "--component", "programs", "--strip")
    version = output_of(prefix / "bin/lowdim", "--version").split()[1]
    base, extra = (
        Wheel(name, version, scratch / name) for name in ("lowdim_programs", "lowdim_encoders")
    )
    programs = sorted((prefix / "bin").iterdir())
    bundled = loaded_by(programs)
    for program in programs:
        # Unlike a RUNPATH, an RPATH also serves the libraries that the libraries load.
        copy = base.add(program, base.data / "scripts")
        output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib/lowdim", copy)
    for name, file in bundled.items():
        copy = base.add(file, base.libraries, name)
        if output_of("patchelf", "--print-rpath", copy).strip():
            output_of("patchelf", "--remove-rpath", copy)
    for file in (prefix / "lib/lowdim").iterdir():
        wheel = extra if OF_ENCODERS.search(file.name) else base
        wheel.add(file, wheel.libraries)
    for font in FONTS:
        base.add(font, base.libraries / "fonts")

    documents = prefix / "share/doc/lowdim"
    add_notices(base, {*map(package_of, [*bundled.values(), *FONTS, BOOST]), *COMPILED_IN})
    for wheel, library in [(base, "arrow"), (extra, "openvino")]:
        wheel.add(documents / "copyright", wheel.notices, "LICENSE")
        shutil.copytree(documents / library, wheel.notices / library)
    platform = platform_of([*programs, *base.libraries.glob("*.so*"), *extra.libraries.iterdir()])
    base.write(output, platform, "Summary: lowdim's server and command line")
    needs = f"Requires-Dist: lowdim-programs=={version}"
    extra.write(output / "extras", platform, "Summary: The runtime for lowdim's encoders", needs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder))
