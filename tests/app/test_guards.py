"""Who may use the app, and what it may touch."""

import io
import re

import pytest
from app import files

from sersplat.app import uploads


def every_request(user):
    for rule in user.site.url_map.iter_rules():
        url = re.sub("<.+?>", "page.css" if rule.endpoint == "shared" else "lab", rule.rule)
        yield from ((method, url) for method in rule.methods)
    yield "GET", "/nowhere"


@pytest.mark.parametrize("query", ["", "?token=", "?token=secre", "?token=s%C3%A9cret"])
def test_nothing_is_served_without_the_token(user, query):
    stranger = user.site.test_client()
    stranger.set_cookie("sersplat-80", "wrong")
    for method, url in every_request(user):
        response = stranger.open(url + query, method=method)
        assert (response.status_code, response.headers.get("Set-Cookie")) == (403, None), url


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.invalid"},
        {"Host": "localhost:81"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://localhost:81"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(user, headers):
    for method, url in every_request(user):
        assert user.client.open(f"{url}?token=secret", method=method, headers=headers).status_code == 403, url
    assert not user.bench.quit.is_set()


def test_the_cookie_is_hidden_from_scripts_and_serves_no_other_page(user):
    assert {"HttpOnly", "SameSite=Strict"} <= set(user.get("/?token=secret").headers["Set-Cookie"].split("; "))
    assert user.client.get("/", headers={"Sec-Fetch-Site": "same-origin"}).status_code == 200
    assert user.client.get("/", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403


def test_no_place_outside_the_folders_given_is_read(user, tmp_path):
    private = files.library(tmp_path / "private.csv")
    for place in ("../private.csv", str(private), "batch/../../private.csv", "..", "../bench-2", "a\0b"):
        assert "outside" in user.refused("/analyse", samples_place=place, against="library:lab")
        assert "outside" in user.refused("/libraries/", references_place=place)
        assert "outside" in user.refused("/watch", folder=place, against="library:lab")
    for against in ("library:../batch", "method:../../private", f"method:{private}"):
        assert "cannot be a name" in user.refused("/analyse", samples_place="batch", against=against)
    assert list((user.root / "runs").iterdir()) == []
    shared = files.library(tmp_path / "share" / "theirs.csv")
    assert user.post("/libraries/", references_place=str(shared)) == "/libraries/theirs"


@pytest.mark.usefixtures("symlinks")
def test_links_that_lead_outside_are_not_followed(user, tmp_path):
    private = files.library(tmp_path / "private.csv")
    (user.root / "link.csv").symlink_to(private)
    (user.root / "batch" / "deep.csv").symlink_to(private)
    assert "link.csv" not in user.get("/").text
    for place in ("link.csv", "batch"):
        assert "outside" in user.refused("/analyse", samples_place=place, against="library:lab")


def test_only_a_runs_own_outputs_can_be_downloaded(user):
    address, *_ = user.run("/analyse", samples_place="batch", against="library:lab")
    for url in (f"{address}/files/run.json", f"{address}/files/..%2F..%2Flibrary.csv", "/runs/../files/result.csv"):
        assert user.client.get(url).status_code == 404
    assert user.client.get("/methods/..%5Clibrary/file").status_code == 400


@pytest.mark.parametrize("name", ["../out.txt", "/out.txt", "a/../../out.txt", "..\\\\out.txt"])
def test_a_dropped_name_cannot_lead_elsewhere(user, tmp_path, name):
    before = files.contents(tmp_path)
    assert "cannot be the name" in user.refused("/analyse", samples=(io.BytesIO(b"1"), name), against="library:lab")
    assert files.contents(tmp_path) == before


def test_dropped_names_are_kept_but_for_what_windows_forbids(user):
    spectrum = (user.root / "batch" / "sample-1.txt").read_bytes()
    dropped = [(io.BytesIO(spectrum), name) for name in ("Äpfel 1.txt", "Äpfel 1.txt", "C:x.txt", "nul.txt")]
    _, folder, run = user.run("/analyse", samples=dropped, against="library:lab")
    assert {path.stem for path in (folder / "samples").iterdir()} == {"Äpfel 1", "Äpfel 1 (2)", "C_x", "_nul"}
    assert run.headline.startswith("4 samples")


def test_too_much_at_once_is_refused_with_the_limit(user):
    for limit in ("MAX_CONTENT_LENGTH", "MAX_FORM_PARTS"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(user.site.config, limit, 3)
            dropped = [(io.BytesIO(b"1"), f"{number}.txt") for number in range(5)]
            assert uploads.LIMIT in user.refused("/analyse", samples=dropped, against="library:lab")
    assert list((user.root / "runs").iterdir()) == []
