"""Puts the program into the wheel. `make wheel` names one that it built, and its licences."""

import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface[Any]):
    def compile(self) -> str:
        # Without -o, make would start apt-get from inside pip.
        for command in (["deploy/name-packages.sh"], ["make", "-s", "-o", "packages-build"]):
            if subprocess.run(command, cwd=self.root).returncode:
                sys.exit("wheelyard could not be built from source; the cause is above")
        return str(Path(self.root, "build/wheelyard"))

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        program = os.environ.get("WHEEL_PROGRAM") or self.compile()
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-linux_{platform.machine()}"
        build_data["force_include"][program] = "wheelyard/wheelyard"
        if "WHEEL_LICENSES" in os.environ:
            build_data["extra_metadata"][os.environ["WHEEL_LICENSES"]] = "licenses"
