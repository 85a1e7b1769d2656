"""What `wheelyard inspect` prints."""

from tests.support.inspection import inspect, run_inspect
from tests.support.wheels import make_wheel


def test_a_pure_wheel_is_described():
    wheel = make_wheel(headers=["Requires-Python: >=3.6"])
    build = inspect(wheel)
    assert (build["project"], build["version"], build["sha256"]) == ("demo", "1.0", wheel.sha256)
    assert (build["requires_python"], build["imports"]) == (">=3.6", ["demo"])
    assert (build["accelerator"], build["needs"], build["warnings"]) == ("none", [], [])


def test_the_readable_form_shows_sources_and_warnings():
    result = run_inspect(make_wheel().named("demo-1.0+cu118-py3-none-any.whl"))
    assert "11.8  (local version +cu118)" in result.stdout
    assert "served as demo-1.0-py3-none-any.whl" in result.stderr
