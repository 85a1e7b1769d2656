import hashlib
import re
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from urllib3 import encode_multipart_formdata

from tests.support.waiting import wait_until
from tests.support.wheels import Dist, bulky_wheel, make_sdist, make_wheel
from tests.support.wire import start_upload

WHEEL = make_wheel()
BULKY = bulky_wheel(1 << 20)
CUT = Dist(WHEEL.filename, WHEEL.data[:-30])


def assert_refused(server, response, status, cause):
    assert (response.status_code, response.headers["Content-Type"]) == (
        status,
        "application/problem+json",
    )
    assert cause in response.json()["detail"]
    assert cause in response.reason
    wait_until(lambda: not server.stored_files())
    assert server.api("GET", "projects") == {"projects": []}


@pytest.mark.parametrize(
    ("dist", "fields", "cause"),
    [
        (Dist(WHEEL.filename, b"<html>Not Found</html>"), {}, "zip"),
        (CUT, {}, "zip"),
        (WHEEL, {"sha256_digest": "0" * 64}, "sha256_digest"),
        (WHEEL, {"sha256_digest": WHEEL.sha256, "md5_digest": "0" * 32}, "md5_digest"),
        (WHEEL, {"blake2_256_digest": "0" * 64}, "blake2_256_digest"),
        (WHEEL.named("other-1.0-py3-none-any.whl"), {}, "other"),
        (WHEEL.named("demo-2.0-py3-none-any.whl"), {}, "2.0"),
        (WHEEL.named("demo.whl"), {}, "NAME-VERSION"),
        (WHEEL.named("demo-1.0.egg"), {}, "neither a wheel"),
        (make_wheel(files={"../../evil.py": b""}), {}, "../../evil.py"),
        (Dist(WHEEL.filename, b""), {}, "empty"),
        (WHEEL, {"name": "other"}, "other"),
        (WHEEL, {"version": "1.1"}, "1.1"),
        (WHEEL, {":action": "remove_pkg"}, "file_upload"),
        (WHEEL, {"filetype": "sdist"}, "bdist_wheel"),
        (WHEEL, {"cuda": "nine"}, "nine"),
        (WHEEL, {"cc": "5.2,pascal"}, "pascal"),
        (WHEEL, {"built": "01/02/2018"}, "01/02/2018"),
        (WHEEL, {"accelerator": "none", "cuda": "9.0"}, "accelerator"),
        (WHEEL, {"label.a b": "1"}, "a b"),
        (WHEEL, {"label.a": b"\xff"}, "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_leaves_nothing(server, dist, fields, cause):
    assert_refused(server, server.post(dist, fields), 400, cause)


def form(*parts):
    return encode_multipart_formdata(list(parts) or [("content", (WHEEL.filename, WHEEL.data))])


def post_raw(server, body, content_type, path="/legacy/"):
    headers = {"Content-Type": content_type}
    return server.request("POST", path, server.admin, data=body, headers=headers)


def test_malformed_forms(server):
    body, content_type = form()
    file = ("content", (WHEEL.filename, WHEEL.data))
    assert_refused(server, post_raw(server, body[:-100], content_type), 400, "cut short")
    assert_refused(server, post_raw(server, WHEEL.data, "application/zip"), 400, "multipart")
    assert_refused(server, post_raw(server, *form(("name", "demo"))), 400, "content")
    assert_refused(server, post_raw(server, *form(("content", "x.whl"))), 400, "content=@FILE")
    assert_refused(server, post_raw(server, *form(file, file)), 400, "one file")
    assert_refused(server, post_raw(server, *form(), "/legacy/?cdua=9.0"), 400, "cdua")
    assert_refused(server, post_raw(server, *form(("name", "x" * 300_000), file)), 413, "name")


def test_unusual_but_valid_forms(server):
    body, content_type = form(
        ("description", "x" * 2_000_000),
        ("version", "UNKNOWN"),
        ("name", ""),
        ("content", (WHEEL.filename, WHEEL.data)),
        ("cuda", " 9.0\r\n"),
    )
    assert post_raw(server, body, content_type + "; charset=utf-8").json()["cuda"] == "9.0"
    body, content_type = form()
    assert post_raw(server, (bytes([byte]) for byte in body), content_type).status_code == 200


def test_right_digests_pass(server):
    server.publish(
        WHEEL,
        sha256_digest=WHEEL.sha256.upper(),
        md5_digest=hashlib.md5(WHEEL.data).hexdigest(),
        blake2_256_digest=hashlib.blake2b(WHEEL.data, digest_size=32).hexdigest(),
    )
    assert server.stored_files() == [WHEEL.sha256]


def test_the_size_limit_counts_the_file(start_server):
    server = start_server("--max-upload", str(len(WHEEL.data)))
    for extra in (1, 8 << 20):
        larger = Dist(WHEEL.filename, WHEEL.data + bytes(extra))
        assert_refused(server, server.post(larger), 413, "--max-upload")
    server.publish(WHEEL)


def test_stalled_uploads_hold_up_nobody_and_leave_nothing(server):
    stalled = [start_upload(server, BULKY)[0] for _ in range(20)]
    wait_until(lambda: len(server.stored_files()) == len(stalled))
    server.publish(WHEEL)
    assert server.listed("demo") == [WHEEL.sha256]
    for connection in stalled:
        connection.close()
    wait_until(lambda: server.stored_files() == [WHEEL.sha256])


def test_a_killed_server_keeps_what_it_acknowledged_and_clears_the_rest(server):
    server.publish(WHEEL)
    with start_upload(server, BULKY)[0]:
        wait_until(lambda: len(server.stored_files()) == 2)
        server.process.kill()
        server.process.communicate()
    server.start()
    assert server.stored_files() == [WHEEL.sha256]
    assert server.get(server.files("demo")[0]["url"]).content == WHEEL.data


def test_other_bytes_under_a_name_must_be_a_twin_of_all(server):
    server.publish(make_wheel(mark="a"), cuda="9.0", cudnn="7")
    answer = server.post(make_wheel(mark="b"), {"cuda": "9.2"}).json()
    assert any("--refresh" in warning for warning in answer["warnings"])
    third = make_wheel(mark="c")
    for fields in ({"cuda": "9.2"}, {"cuda": "9"}, {"cuda": "9.0", "cudnn": "7.1"}, {"cc": "6.1"}):
        response = server.post(third, fields)
        assert (response.status_code, "--build-tag" in response.reason) == (409, True)
    respelled = third.named("Demo-1.0-py3-none-any.whl")
    assert server.post(respelled, {"cuda": "9.0"}).status_code == 409
    assert third.sha256 not in server.stored_files()
    server.publish(third, cuda="9.0", cudnn="8")


def test_racing_uploads_of_one_name_have_one_winner(server):
    dists = [make_wheel(mark=str(n)) for n in range(8)]
    with ThreadPoolExecutor(len(dists)) as pool:
        statuses = [response.status_code for response in pool.map(server.post, dists)]
    assert sorted(statuses) == [200] + [409] * 7
    assert server.stored_files() == server.listed("demo") == [dists[statuses.index(200)].sha256]


def test_the_same_bytes_fill_in_facts_but_cannot_change_them(server):
    assert server.post(WHEEL).json()["accelerator"] == "none"
    assert server.post(WHEEL, {"cudnn": "7"}).json()["accelerator"] == "cuda"
    assert server.post(WHEEL, {"cudnn": "7.1", "cuda": "9.0"}).json()["cudnn"] == "7.1"
    response = server.post(WHEEL, {"cuda": "9.2"})
    assert response.status_code == 409
    assert "9.0" in response.reason and "9.2" in response.reason
    assert server.post(WHEEL).json()["cuda"] == "9.0"


def test_the_same_bytes_repair_a_damaged_file(server):
    url = server.post(WHEEL).json()["url"]
    next(server.data.rglob(WHEEL.sha256)).write_bytes(b"damaged")
    assert server.get(url).status_code == 500
    server.publish(WHEEL)
    assert server.get(url).content == WHEEL.data


def test_a_deleted_name_stays_reserved_until_forgotten(server):
    url = server.post(WHEEL).json()["url"]
    other = make_wheel(mark="other")
    assert "--refresh" in server.api("DELETE", f"builds/{WHEEL.sha256}")["warnings"][0]
    assert (server.listed("demo"), server.get(url).status_code) == ([], 410)
    assert server.post(other).status_code == 409
    server.publish(WHEEL)
    assert server.get(url).content == WHEEL.data
    server.api("DELETE", f"builds/{WHEEL.sha256}?forget=true")
    assert server.get(url).status_code == 404
    assert server.publish(other).sha256 in server.listed("demo")


def test_served_names_are_those_that_the_metadata_supports(server):
    local = make_wheel("one", "1.0+cu118")
    answer = server.post(local.named("one-1.0%2Bcu118-py3-none-any (1).whl")).json()
    assert (answer["filename"], answer["cuda"]) == (local.filename, "11.8")
    for path in (answer["url"], answer["url"].replace("%2B", "+")):
        assert server.get(path).content == local.data

    answer = server.post(WHEEL.named("demo-1.0+cu121torch2.1-py3-none-any.whl")).json()
    assert (answer["filename"], answer["version"]) == (WHEEL.filename, "1.0")
    assert (answer["cuda"], answer["labels"]) == ("12.1", {"torch": "2.1"})


def test_a_lesser_contradiction_is_a_warning_and_can_be_repeated(server):
    for _ in range(2):
        answer = server.post(make_wheel(version="1.0+cu118"), {"cuda": "12.1"}).json()
        assert answer["cuda"] == "11.8"
        assert any("11.8" in text and "12.1" in text for text in answer["warnings"])


def test_a_declared_list_of_targets_is_complete(server):
    answer = server.post(WHEEL, {"cc": "6.1; sm_52 9.0a"}).json()
    assert (answer["accelerator"], answer["sass"], answer["ptx"]) == (
        "cuda",
        ["5.2", "6.1", "9.0a"],
        [],
    )


def test_an_sdist_has_no_metadata_file(server):
    server.publish(make_sdist(headers=["Requires-Python: >=3.8"]))
    [file] = server.files("demo", "/cu90/cp311/platform=linux")
    assert (file["core-metadata"], file["requires-python"]) == (False, ">=3.8")
    assert server.get(file["url"] + ".metadata").status_code == 404
    assert server.listed("demo", "/cp36") == []


@pytest.mark.parametrize(("field", "word"), [("attestations",) * 2, ("gpg_signature", "signature")])
def test_what_is_not_kept_is_warned_of(server, field, word):
    response = server.post(make_wheel(), {field: "[{}]"})
    [warning] = response.json()["warnings"]
    assert f"{word} w" in warning and "neither checked nor kept" in warning


def bound_to_itself(library):
    """With DF_SYMBOLIC among its dynamic flags, it calls its own functions, as Ubuntu's do."""
    flags, bind_now, symbolic = 30, 8, 2
    entry = struct.pack("=qq", flags, bind_now)
    assert library.count(entry) == 1
    return library.replace(entry, struct.pack("=qq", flags, bind_now | symbolic))


def test_the_server_says_if_twine_cannot_be_given_reasons(server, start_server, tmp_path):
    maps = Path(f"/proc/{server.process.pid}/maps").read_text()
    library = Path(re.search(r"/\S*libmicrohttpd\.so\S*", maps)[0])
    (tmp_path / "libmicrohttpd.so.12").write_bytes(bound_to_itself(library.read_bytes()))
    other = start_server(env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert other.get("/absent").reason == "Not Found" != server.get("/absent").reason
    assert "--verbose" in other.log.read_text() and not server.log.read_text()


@pytest.mark.parametrize("is_right", [True, False])
def test_the_blake2_of_a_large_file_is_checked_as_it_arrives(server, is_right):
    wheel = bulky_wheel(6 << 20)
    digest = hashlib.blake2b(wheel.data + b"x" * (not is_right), digest_size=32).hexdigest()
    response = server.post(wheel, {"blake2_256_digest": digest})
    assert response.status_code == (200 if is_right else 400)
    assert is_right or "the bytes that arrived have" in response.text
