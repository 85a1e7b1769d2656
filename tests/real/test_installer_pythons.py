"""The installer's tests again, on the oldest Pythons that it serves and on the newest."""

import pytest

from tests.e2e.test_installer import *  # noqa: F403
from tests.e2e.test_installer_sets import *  # noqa: F403
from tests.real.pythons import conda_python
from tests.support.installer import Installer


@pytest.fixture(autouse=True, params=["2.7", "3.6", ""], ids=["2.7", "3.6", "newest"])
def python(request, monkeypatch):
    wanted = f"python={request.param}".removesuffix("=")
    monkeypatch.setattr(Installer, "model", conda_python(request.param, wanted, "pip"))
