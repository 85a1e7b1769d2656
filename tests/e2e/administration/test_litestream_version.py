"""The fleet's script, with a stand-in for Litestream that only tells its version."""

import subprocess

import pytest

from tests.support.server import ROOT


def run_script(folder, action, version, **settings):
    """Also tells whether Litestream was put to work."""
    stand_in = folder / "litestream"
    stand_in.write_text(
        f'#!/bin/sh\nif [ "$1" = version ]; then echo "{version}"; else touch "$0.worked"; fi\n'
    )
    stand_in.chmod(0o755)
    settings |= dict.fromkeys(["CATALOG_URL", "S3_ACCESS_KEY", "S3_SECRET_KEY"], "unused")
    env = {f"WHEELYARD_{name}": value for name, value in settings.items()}
    env |= {"PATH": f"{folder}:/usr/bin:/bin", "WHEELYARD_DATA": str(folder / "data")}
    command = ["sh", ROOT / "deploy/fleet/catalog.sh", action]
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    return result, (folder / "litestream.worked").exists()


@pytest.mark.parametrize(
    ("action", "version", "named"),
    [
        ("replicate", "v0.5.10", "0.5.10"),
        ("follow", "0.5.15", "0.5.15"),
        ("promote", "v0.5.9", "0.5.9"),
        ("replicate", "v0.3.17", "0.3.17"),
        ("replicate", "(development build)", "of an unknown version"),
    ],
)
def test_an_old_litestream_is_refused(tmp_path, action, version, named):
    result, worked = run_script(tmp_path, action, version)
    assert result.returncode == 1 and not worked and not (tmp_path / "data").exists()
    assert f"Litestream {named} may leave commits out" in result.stderr
    assert "install Litestream 0.5.16 or later" in result.stderr


@pytest.mark.parametrize("version", ["0.5.16", "v0.5.17-6-g2b34013", "v0.5.100", "0.10.0", "1.0.0"])
def test_a_later_one_is_used(tmp_path, version):
    result, worked = run_script(tmp_path, "replicate", version)
    assert worked and not result.stderr


def test_an_operator_may_accept_the_risk_and_is_warned(tmp_path):
    result, worked = run_script(tmp_path, "replicate", "v0.5.10", ALLOW_OLD_LITESTREAM="true")
    assert worked and "may leave commits out" in result.stderr
