"""Downloads, from a server on this computer. No test here or elsewhere uses the real downloads."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from scratchtopics.data import datasets, downloads
from scratchtopics.errors import InputError

NEWSGROUPS = {"train.feat": b"1 1:2\n15 2:1\n", "test.feat": b"15 1:3\n", "vocab.new": b"car\nmoon"}
WIKIQA = {"LICENSE.pdf": b"terms"}
WIKIQA |= {f"{part}.txt": b"q\ta\t1\n" for part in datasets.WIKIQA_PARTS}
WIKIQA |= {f"{part}.ref": b"4 0 0 1\n" for part in datasets.WIKIQA_PARTS}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(name := self.path[1:])
        if name not in self.server.files:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len((NEWSGROUPS | WIKIQA)[name])))
        self.end_headers()
        self.wfile.write(self.server.files[name])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.asked = NEWSGROUPS | WIKIQA, []
    for name in "NEWSGROUPS", "WIKIQA":
        source = getattr(downloads, name)
        checksums = {file: downloads.checksum(server.files[file]) for file in source.checksums}
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(datasets, name, source._replace(url=url, checksums=checksums))
    monkeypatch.delenv("SCRATCHTOPICS_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def cached(tmp_path):
    return sorted(path.name for path in tmp_path.rglob("*") if path.is_file())


def test_newsgroups_is_downloaded_once(server, tmp_path, capsys):
    for _ in range(2):
        train, test = datasets.newsgroups()
        assert train.labels.tolist() == ["alt.atheism", "sci.space"]
        assert test.counts.toarray().tolist() == [[3, 0]]
    assert server.asked == list(NEWSGROUPS) and cached(tmp_path) == sorted(NEWSGROUPS)
    out, err = capsys.readouterr()
    assert not out and err.count("Ken Lang") == 1 and "train.feat: 100%" in err


def test_wikiqa_comes_with_its_licence(tmp_path, capsys):
    assert datasets.wikiqa()[2].groups.tolist() == [4]
    assert "research and teaching only" in capsys.readouterr().err
    assert (tmp_path / "scratchtopics/wikiqa/LICENSE.pdf").read_bytes() == b"terms"


@pytest.mark.parametrize(
    ("sent", "cause"), [(b"15 1:4\n", "checksum"), (b"15", "checksum"), (None, "404")]
)
def test_a_bad_download_leaves_nothing_and_can_be_tried_again(server, tmp_path, sent, cause):
    del server.files["test.feat"]
    if sent:
        server.files["test.feat"] = sent
    with pytest.raises(InputError, match=rf"{cause}.*Copy test\.feat, vocab\.new from .*20news"):
        datasets.newsgroups()
    assert cached(tmp_path) == ["train.feat"]
    server.files |= NEWSGROUPS
    assert len(datasets.newsgroups()[0]) == 2 and server.asked.count("train.feat") == 1


def test_no_answer_says_which_files_to_put_where(server, tmp_path, monkeypatch):
    server.shutdown()  # it still holds the port
    monkeypatch.setattr(downloads, "TIMEOUT", 0.05)
    with pytest.raises(InputError, match=r"timed out.*Copy train\.feat, test\.feat") as error:
        datasets.newsgroups()
    assert str(tmp_path / "scratchtopics" / "20news") in str(error.value)


def test_a_full_disk_leaves_no_part_of_a_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="no space left"):
        datasets.newsgroups()
    assert cached(tmp_path) == []


def test_only_the_cache_is_downloaded_into(server, tmp_path, monkeypatch):
    for options in {"download": False}, {"folder": tmp_path}:
        with pytest.raises(InputError, match=r"train\.feat"):
            datasets.newsgroups(**options)
    monkeypatch.setenv("SCRATCHTOPICS_DATA", str(tmp_path))
    with pytest.raises(InputError, match="WikiQA-train"):
        datasets.wikiqa()
    assert server.asked == []


def test_the_checksum_is_gits():
    assert downloads.checksum(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


def test_importing_loads_nothing_that_only_downloads_need():
    script = "import sys, scratchtopics.data.datasets; print(*sys.modules)"
    root = Path(datasets.__file__).parents[2]
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).split()
    assert not {"urllib.request", "http.client", "ssl", "tqdm", "scipy.io"} & set(loaded)
