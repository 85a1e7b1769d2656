# Tries what was installed.
import glob
import os
import re
import sys

from .console import WINDOWS, Failure, agrees, capture, quoted, say
from .machine import CUDA_HOME, MACOS
from .server import BASE, ask

MYPY = False
if MYPY:
    from typing import List, Optional, Sequence  # noqa: F401

LOADER_PATH = "PATH" if WINDOWS else "DYLD_LIBRARY_PATH" if MACOS else "LD_LIBRARY_PATH"
MISSING_LIBRARY = r"([^ /]+): cannot open shared object|Library not loaded: \S*/(\S+)"
GPU_OPERATION = """import torch
if any(getattr(getattr(torch, "version", None), maker, None) for maker in ("cuda", "hip")):
    assert (torch.ones(4, device="cuda") * 2).sum().item() == 8
    print("On the GPU: a small operation ran on " + torch.cuda.get_device_name())
"""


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

    def run(self, code, project, title):
        # type: (str, str, str) -> str
        """Each library that is installed, but off the loader's path, adds its folder."""
        while True:
            path = os.pathsep.join(filter(None, self.found + [os.environ.get(LOADER_PATH, "")]))
            env = dict(os.environ, **{LOADER_PATH: path}) if self.found else None
            # Not in the user's folder, which could shadow a module.
            status, printed = capture([sys.executable, "-c", code], cwd=self.work, env=env)
            if status == 0:
                return printed
            folder = self.folder_with(printed)
            if not folder:
                self.explain(printed, project)
                raise Failure("%s is installed, but %s fails" % (project, title))
            self.found.append(folder)

    def import_module(self, project, module, after_torch):
        # type: (str, str, bool) -> None
        code = "import torch; " * after_torch + "__import__(%r)" % module
        self.run(code, project, "'import %s'" % module)
        say(
            "Installed: 'import %s' works%s." % (module, " after the step below" * bool(self.found))
        )

    def use_gpu(self, project):
        # type: (str) -> None
        for line in self.run(GPU_OPERATION, project, "a small operation on the GPU").splitlines():
            if line.startswith("On the GPU"):
                say(line)
