# Tells `wheelyard doctor` of the machine, and where this Python finds its packages.
import json
import os
import sys

from .console import Failure
from .machine import describe_machine


def report():
    # type: () -> None
    """A GPU that cannot be told is no reason to leave the rest unchecked."""
    answer, sys.stdout = sys.stdout, sys.stderr
    selectors, fault = sys.argv[1:], None
    try:
        machine = describe_machine(selectors, selectors, False)
    except Failure as failure:
        machine, fault = describe_machine(selectors, selectors + ["gpu="], False), str(failure)
    folders = [os.path.abspath(folder) for folder in sys.path if os.path.isdir(folder)]
    program = os.path.realpath(sys.executable)
    json.dump({"machine": machine, "fault": fault, "folders": folders, "program": program}, answer)


report()
