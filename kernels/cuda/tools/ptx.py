"""Compiles the CUDA sources to the PTX that the binary embeds, or checks that PTX.

write    regenerates kernels/cuda/ptx
check    fails unless it is current, and unless it assembles for sm_90 with no f32 pass spilling
"""

import argparse
import ctypes
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CUDA = Path(__file__).resolve().parent.parent
SIDES = [2**power for power in range(5, 13)]
BANNER = "// Generated from kernels/cuda/src by `make ptx`. Do not edit.\n"


@dataclass(frozen=True)
class Module:
    """One PTX file. The back end loads only those that a grid needs."""

    stem: str
    bits: int
    source: str
    kernels: str

    @property
    def path(self) -> Path:
        return CUDA / "ptx" / f"{self.stem}_f{self.bits}.ptx"


def modules() -> list[Module]:
    kinds = [(f"fused_{side}", "fused.cu", f"FUSED_KERNEL({side})") for side in SIDES] + [
        ("mixed", "tiled.cu", "MIXED_KERNEL"),
        ("plain", "tiled.cu", "PLAIN_KERNEL"),
        ("tables", "tables.cu", "TABLE_KERNELS"),
        ("fields", "fields.cu", "FIELD_KERNELS"),
    ]
    return [Module(stem, bits, *rest) for bits in (32, 64) for stem, *rest in kinds]


class Compiler:
    """NVRTC, from NVIDIA's wheel. It needs no GPU."""

    def __init__(self, wheels: Path) -> None:
        folder = wheels / "nvidia" / "cuda_nvrtc" / "lib"
        # NVRTC opens its built-ins by name, which finds them if they are already loaded.
        self.builtins = ctypes.CDLL(str(next(folder.glob("libnvrtc-builtins.so*"))))
        self.nvrtc = ctypes.CDLL(str(folder / "libnvrtc.so.12"))

    def text(self, program: ctypes.c_void_p, what: str) -> str:
        size = ctypes.c_size_t()
        getattr(self.nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        getattr(self.nvrtc, f"nvrtcGet{what}")(program, buffer)
        return buffer.value.decode()

    def compile(self, module: Module) -> str:
        source = f'#include "{module.source}"\n{module.kernels}\n'.encode()
        flags = ["-std=c++17", "-arch=compute_60", f"-DPRECISION={module.bits}", f"-I{CUDA}/src"]
        options = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
        program = ctypes.c_void_p()
        self.nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"module.cu", 0, None, None)
        failed = self.nvrtc.nvrtcCompileProgram(program, len(flags), options)
        log = self.text(program, "ProgramLog")
        if failed or log.strip():
            sys.exit(f"{module.path.name}:\n{log}")
        ptx = self.text(program, "PTX")
        self.nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        return BANNER + tidy(ptx)


def tidy(ptx: str) -> str:
    """Drops comments, indentation, and the constants that nothing reads."""

    def is_needed(line: str) -> bool:
        constant = re.match(r"\.global \.align \d+ \.\w+ (\w+)", line)
        return len(re.findall(rf"\b{constant[1]}\b", ptx)) > 1 if constant else bool(line)

    lines = (re.sub(r"\s+", " ", line.partition("//")[0]).strip() for line in ptx.splitlines())
    return "".join(f"{line}\n" for line in lines if is_needed(line))


def assemble(wheels: Path, module: Module) -> list[tuple[str, int, int]]:
    """Each kernel's name, registers and bytes of spill stores on an H100."""
    ptxas = wheels / "nvidia" / "cuda_nvcc" / "bin" / "ptxas"
    command = [str(ptxas), "-arch=sm_90", "-v", "-o", "/dev/null", str(module.path)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    pattern = r"entry function '(\w+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers"
    found = re.findall(pattern, result.stderr, re.DOTALL)
    if result.returncode or not found:
        sys.exit(f"{module.path.name} does not assemble:\n{result.stderr}")
    return [(name, int(registers), int(spilled)) for name, spilled, registers in found]


def check(wheels: Path, compiled: dict[Module, str]) -> None:
    committed = {path: path.read_text() for path in (CUDA / "ptx").glob("*.ptx")}
    if committed != {module.path: ptx for module, ptx in compiled.items()}:
        sys.exit("The PTX does not match its sources: run `make ptx` and commit the result.")
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(lambda module: assemble(wheels, module), compiled))
    kernels = [kernel for report in reports for kernel in report]
    for name, registers, spilled in kernels:
        print(f"{name:20} {registers:4} registers {spilled:5} bytes spilled")
    if spilling := [name for name, _, spilled in kernels if spilled and name.endswith("_f32")]:
        sys.exit(f"These kernels spill registers on sm_90: {', '.join(spilling)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "check"])
    parser.add_argument("wheels", type=Path, help="the folder where NVIDIA's wheels are installed")
    arguments = parser.parse_args()
    compiler = Compiler(arguments.wheels)
    compiled = {module: compiler.compile(module) for module in modules()}
    if arguments.action == "check":
        check(arguments.wheels, compiled)
        return
    for module, ptx in compiled.items():
        if not module.path.exists() or module.path.read_text() != ptx:
            module.path.write_text(ptx)


if __name__ == "__main__":
    main()
