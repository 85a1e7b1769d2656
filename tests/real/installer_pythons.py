"""A plugin for pytest, which runs each test of the installer on old Pythons and on the newest."""

import pytest

from tests.real.pythons import conda_python
from tests.support.installer import Installer


@pytest.fixture(autouse=True, params=["2.7", "3.6", ""], ids=["2.7", "3.6", "newest"])
def python(request, monkeypatch):
    wanted = f"python={request.param}".removesuffix("=")
    monkeypatch.setattr(Installer, "model", conda_python(request.param, wanted, "pip"))
