import json
from hashlib import md5
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.readers.tools.importing import FILES, Read

ATTRIBUTES = "".join(f"@attribute {name} numeric\n" for name in ("row", "tile", "Run1", "Run2"))
ROWS = f"@relation r\n{ATTRIBUTES}@data\n7,16,10,30\n9,32,5,7\n".encode()


@pytest.fixture
def server(monkeypatch):
    """Serves the data set 7. Tests may change its description."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            pages = {
                "/api/v1/json/data/7": json.dumps({"data_set_description": about}).encode(),
                "/rows": ROWS,
            }
            code, message = ("107", "Database connection error. ") if "9" in self.path else ("111", "Unknown")
            body = pages.get(self.path, json.dumps({"error": {"code": code, "message": message}}).encode())
            self.send_response(200 if self.path in pages else 412)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        url = f"http://127.0.0.1:{listening.server_port}"
        monkeypatch.setenv("PERFX_OPENML_URL", url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        about = json.loads((FILES / "openml.json").read_text())
        del about["features"]
        about |= {"id": about.pop("data_id"), "url": f"{url}/rows", "md5_checksum": md5(ROWS).hexdigest()}
        about["ignore_attribute"] = ["Run2"]
        Thread(target=listening.serve_forever, args=(0.01,)).start()
        yield about
        listening.shutdown()


def test_a_download(server, perfx, store):
    assert "in milliseconds" in perfx("import", "openml:7").err
    rows = perfx("table", "kernels", "--format=json").json
    assert [(row["tile"], row["time"], row["time_n"]) for row in rows] == [(32, 0.006, 2), (16, 0.02, 2)]
    assert store.experiment("kernels").parameter_names == ["tile"]
    assert (
        store.experiment("kernels").credit == "OpenML data set 7, kernels. Licence: CC BY 4.0. A paper, 2017."
    )


def test_the_users_unit_counts(server, perfx):
    perfx("import", "openml:7", "--unit", "time=s")
    assert perfx("table", "kernels", "--format=json").json[0]["time"] == 6


@pytest.mark.parametrize(
    ("address", "change", "message"),
    [
        ("openml:8", {}, "no such public data set"),
        ("openml:9", {}, "OpenML says: Database connection error."),
        ("openml:../7", {}, "Give its number"),
        ("openml:7", {"md5_checksum": "0"}, "checksum"),
        ("openml:7", {"url": (FILES / "table.arff").as_uri(), "md5_checksum": ""}, "unknown url type: file"),
    ],
)
def test_a_failed_download_stores_nothing(server, perfx, store, address, change, message):
    server |= change
    assert message in perfx("import", address, status=2).err
    assert not store.names()


def test_a_description_alone_has_dimensions_and_no_rows():
    read = Read("openml.json")
    assert ({d.name: d.role for d in read.experiment.dimensions}, len(read.table)) == (
        {"time": "metric", "tile": "parameter"},
        0,
    )


def test_a_description_and_its_arff_file_are_one_data_set(tmp_path):
    (tmp_path / "data.arff").write_bytes(ROWS)
    assert Read(tmp_path / "data.arff", "openml.json")["time"] == [0.02, 0.006]


def test_without_a_target_the_stated_unit_still_counts(server, perfx):
    del server["default_target_attribute"], server["ignore_attribute"]
    perfx("import", "openml:7")
    assert [row["time"] for row in perfx("table", "kernels", "--format=json").json] == [0.006, 0.02]
