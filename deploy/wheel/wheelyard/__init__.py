"""A repository server for binary Python wheels. This package only starts the program."""

import os
import sys


def main() -> None:
    # Under uvx, this may be the only Python that `install` can make an environment from.
    base = f"{sys.base_prefix}/bin/python{sys.version_info.major}.{sys.version_info.minor}"
    os.environ["WHEELYARD_BASE_PYTHON"] = base
    os.execv(os.path.join(os.path.dirname(__file__), "wheelyard"), ["wheelyard", *sys.argv[1:]])
