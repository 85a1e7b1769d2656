"""The package, and a clone of the last commit, in a Debian that has nothing else."""

import re
import shutil
import subprocess

import pytest

from tests.support.clients import check_round_trip
from tests.support.debian_root import INSTALL, DebianRoot
from tests.support.server import RELEASE, ROOT, run_program


@pytest.fixture(scope="session")
def package():
    version = run_program(RELEASE, "--version").stdout.split()[1]
    [path] = (ROOT / "build").glob(f"wheelyard_{version}_*.deb")
    return path


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    root = DebianRoot(tmp_path_factory.mktemp("pristine"))
    root.bootstrap()
    return root


@pytest.fixture
def installed(pristine, package, tmp_path):
    root = pristine.copy(tmp_path / "root")
    shutil.copy(package, root.path / "wheelyard.deb")
    root.run(f"{INSTALL} /wheelyard.deb")
    return root


@pytest.fixture(scope="session")
def cloned(pristine, tmp_path_factory):
    root = pristine.copy(tmp_path_factory.mktemp("cloned") / "root")
    origin = root.path / "origin.git"
    subprocess.run(["git", "clone", "-q", "--bare", ROOT.as_uri(), origin], check=True)
    root.run(f"{INSTALL} git make && git clone file:///origin.git /checkout")
    return root


def test_lintian_finds_no_error(package):
    subprocess.run(["lintian", "--fail-on", "error", package], check=True)


def test_the_package_serves_with_its_settings_and_a_purge_keeps_the_data(installed, tmp_path):
    settings = installed.path / "etc/wheelyard/settings"
    edited = settings.read_text() + ' WHEELYARD_LISTEN = "127.0.0.1:0" \nNOTE=$(touch /ran)'
    settings.write_text(edited, encoding="utf-8-sig", newline="\r\n")
    with installed.serving("wheelyard-admin serve") as (url, token):
        check_round_trip(url, token, tmp_path)
    assert not url.endswith(":8080") and not (installed.path / "ran").exists()
    assert installed.run("find /var/lib/wheelyard ! -user wheelyard") == ""

    installed.run("apt-get purge -y -qq wheelyard")
    assert not settings.exists()
    assert (installed.path / "var/lib/wheelyard/catalog.sqlite").exists()


def test_systemd_accepts_the_units(installed):
    installed.run(f"{INSTALL} systemd man-db")
    assert installed.run("systemd-analyze verify /lib/systemd/system/wheelyard*.service") == ""
    report = installed.run("systemd-analyze security --offline=true wheelyard.service")
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) < 2


def test_make_run_and_make_install_from_a_clone(cloned, tmp_path_factory):
    run = "cd /checkout && WHEELYARD_UPSTREAM= make run LISTEN=127.0.0.1:0"
    with cloned.serving(run) as (url, token):
        check_round_trip(url, token, tmp_path_factory.mktemp("run"))

    cloned.run("cd /checkout && make install && mv /checkout /away")
    try:
        with cloned.serving("wheelyard serve --data /srv/w --listen 127.0.0.1:0") as (url, token):
            check_round_trip(url, token, tmp_path_factory.mktemp("installed"))
    finally:
        cloned.run("mv /away /checkout")


def test_make_test_from_a_clone(cloned):
    summary = cloned.run("cd /checkout && make test").splitlines()[-1]
    print(summary)
    assert "passed" in summary and "skipped" not in summary
