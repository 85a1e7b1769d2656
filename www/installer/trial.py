# Tries what was installed.
import glob
import json
import os
import re
import sys

from .console import WINDOWS, Failure, agrees, capture, first_group, native, quoted, say
from .environment import installed
from .machine import CUDA_HOME, MACOS
from .probes import FRAMEWORKS, LOAD_ALL, ON_GPU
from .server import BASE, ask

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Sequence  # noqa: F401

LOADER_PATH = "PATH" if WINDOWS else "DYLD_LIBRARY_PATH" if MACOS else "LD_LIBRARY_PATH"
MISSING_LIBRARY = r"([^ /]+): cannot open shared object|Library not loaded: \S*/(\S+)"
# Libraries that no build for that maker can do without.
RUNTIMES = {
    "cuda": r"lib(cuda|cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|nvrtc|\w+_cuda)",
    "rocm": r"lib(amdhip|hip|roc|MIOpen|\w+_hip)",
    "xpu": r"lib(sycl|ze_|\w+_xpu)",
}
PLUG_IN = r"(^|/)lib[^/]*$|plugin|provider|backend"
OF_TORCH = r"symbol.*(3c10|2at\d|5torch|aoti_torch|THP)|lib(torch|torch_cpu|torch_python|c10)\.so"


def say_loader_step(folders):
    # type: (Sequence[str]) -> None
    path = quoted(os.pathsep.join(folders))
    say("One step remains, so that the loader finds the libraries:")
    if WINDOWS:
        say("  add %s to PATH" % path)
        return
    say("  export {0}={1}${{{0}:+:${0}}}".format(LOADER_PATH, path))
    if not MACOS:
        say("  or, for all users: sudo ldconfig " + " ".join(map(quoted, folders)))


class Trial(object):
    def __init__(self, work, folders, may_send):
        # type: (str, Sequence[str], bool) -> None
        self.work, self.may_send = work, may_send
        self.folders = list(folders) + ["/usr/local/lib", CUDA_HOME + "/lib64", CUDA_HOME + "/lib"]
        for pattern in ("/usr/local/cuda-*/lib*", "/Developer/NVIDIA/*/lib", "/opt/*/lib*"):
            self.folders += sorted(glob.glob(pattern))
        # Windows does not say which library it misses.
        self.found = list(filter(os.path.isdir, folders)) if WINDOWS else []  # type: List[str]

    def folder_with(self, error):
        # type: (str) -> Optional[str]
        for names in re.findall(MISSING_LIBRARY, error)[-1:]:
            for folder in self.folders:
                if folder not in self.found and os.path.exists(
                    os.path.join(folder, "".join(names))
                ):
                    return folder
        return None

    def explain(self, error, project):
        # type: (str, str) -> None
        say("\n".join(error.splitlines()[-15:]))
        if not self.may_send and not agrees("Send this error to %s for a diagnosis?" % BASE):
            return
        report = "\n".join(error.splitlines()[-200:])
        findings = ask("diagnose", [("project", project)], report or "-")["findings"]
        for finding in findings:
            say("%s\n%s" % (finding["cause"], finding["cure"]))
            for build in finding["builds"]:
                say("  May help: %s (SHA-256 %.12s)" % (build["filename"], build["sha256"]))
        if not findings:
            say("The server does not know this error.")

    def run(self, code, project, title, error_in=lambda printed: ""):
        # type: (str, str, str, Any) -> str
        """Each library that is installed, but off the loader's path, adds its folder."""
        while True:
            path = os.pathsep.join(filter(None, self.found + [os.environ.get(LOADER_PATH, "")]))
            env = dict(os.environ, **{LOADER_PATH: path}) if self.found else None
            # Not in the user's folder, which could shadow a module.
            status, printed = capture([sys.executable, "-c", code], cwd=self.work, env=env)
            error = error_in(printed) if status == 0 else printed or "It ended without a word."
            if not error:
                return printed
            folder = self.folder_with(error)
            if not folder:
                self.explain(error, project)
                raise Failure("%s is installed, but %s fails" % (project, title))
            self.found.append(folder)

    def load(self, member, maker):
        # type: (Any, str) -> List[str]
        """Imports it, and loads an extension's compiled modules. Returns notes on plug-ins."""
        name, module = member["name"], member["module"]
        code = "import torch\n" * member["needs_torch"] + "__import__(%r)\n" % module
        if module in FRAMEWORKS or not (member["gpu"] or member["needs_torch"]):
            self.run(code, name, "'import %s'" % module)
            return []
        dist = installed().get(name)
        printed = self.run(
            code + "INFO = %r\n" % (dist.info if dist else "") + LOAD_ALL,
            name,
            "'import %s', with its compiled modules," % module,
            lambda printed: "\n".join(Modules(printed, maker).faults),
        )
        return [
            "Note: an optional part of %s does not load. %s" % (name, note)
            for note in Modules(printed, maker).notes
        ]

    def compute(self, module, project, maker):
        # type: (str, str, str) -> str
        """The device's name; empty for a build that is not made for this GPU."""
        pins = " ".join("%s==%s" % (name, dist.version) for name, dist in installed().items())
        code = "MAKER, INSTALLED = %r, %r\n" % (maker, pins) + ON_GPU[module]
        return first_group(
            "^DEVICE (.*)", self.run(code, project, "a small operation on the GPU")
        ).strip()


class Modules(object):
    """What LOAD_ALL found. Files whose names differ only in numbers are alternatives, as for each
    CUDA or torch, of which one must load."""

    def __init__(self, printed, maker):
        # type: (str, str) -> None
        errors = json.loads(first_group("^LOADED (.*)", printed))  # type: Dict[str, str]
        loaded = {re.sub(r"\d", "", path) for path, error in errors.items() if not error}
        others = "|".join(RUNTIMES[other] for other in RUNTIMES if other != maker)
        needed = (
            OF_TORCH
            + "|version .GLIBC"
            + ("|" + RUNTIMES[maker] + r"\S*: cannot open" if maker else "")
        )
        self.faults, self.notes = [], []  # type: List[str], List[str]
        for path, error in sorted(errors.items()):
            if not error or re.sub(r"\d", "", path) in loaded:
                continue
            line = native(error if path in error else "%s: %s" % (path, error))
            if re.match(others, error) and (loaded or not maker):
                continue
            is_only_module = not loaded and not re.search(PLUG_IN, path) and "ELF" not in error
            if re.search(needed, error) or is_only_module:
                self.faults.append(line)
            else:
                self.notes.append(line)


def maker_of(machine):
    # type: (Any) -> str
    if machine and machine["cc"]:
        return "cuda"
    if machine and machine["gfx"]:
        return "rocm"
    return "xpu" if machine and any(gpu.get("xpu") for gpu in machine["gpus"]) else ""


def try_out(work, members, machine, folders, may_send):
    # type: (str, Sequence[Any], Any, Sequence[str], bool) -> List[str]
    """`machine` is None if its GPU may be elsewhere. Returns the folders that the loader has to be
    told of. Nothing is said to work before all has been tried."""
    trial, maker = Trial(work, folders, may_send), maker_of(machine)
    members = [one for one in members if one["asked"] or not one["installed"]]
    tried = [one for one in members if one["module"] and (one["asked"] or one["needs_torch"])]
    notes = [note for member in tried for note in trial.load(member, maker)]
    users = {}  # type: Dict[str, str]
    for member in reversed(tried + members) if maker else []:
        for module, projects in FRAMEWORKS.items():
            if re.match(projects, member["name"]) or (module == "torch" and member["needs_torch"]):
                users[module] = member["name"]
    devices = {module: trial.compute(module, users[module], maker) for module in users}
    step = " after the step below" * bool(trial.found)
    works = [
        "Installed: 'import %s' works%s." % (one["module"], step) for one in tried if one["asked"]
    ]
    for line in (all(devices.values()) and works or ["Installed."]) + notes[:5]:
        say(line)
    for module, device in sorted(devices.items()):
        if device:
            say("On the GPU: a small operation ran on %s, through %s" % (device, module))
        else:
            say("On the CPU only: this %s cannot use the GPU that is here." % module)
    return trial.found
