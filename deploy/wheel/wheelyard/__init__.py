"""A repository server for binary Python wheels. This package only starts the program."""

import os
import sys


def main() -> None:
    os.execv(os.path.join(os.path.dirname(__file__), "wheelyard"), ["wheelyard", *sys.argv[1:]])
