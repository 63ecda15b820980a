import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml
from ocr_kit import models, ocr, page, save

import mt_labels as mt
from mt_labels.inference.ocr.models import HUB


@pytest.fixture(scope="module")
def makers(tmp_path_factory):
    """The models as their makers lay them out, with the alphabet in a file."""
    onnx, folder = pytest.importorskip("onnx"), tmp_path_factory.mktemp("makers")
    for role, (repository, _) in HUB.items():
        home = folder / repository.partition("/")[2]
        home.mkdir()
        model = onnx.load(next(models().glob(f"*_{role}_*.onnx")))
        del model.metadata_props[:]
        onnx.save(model, home / "inference.onnx")
        letters = ocr().recogniser.alphabet[1:-1] if role == "rec" else []
        settings = yaml.safe_dump({"PostProcess": {"character_dict": letters}}, allow_unicode=True)
        (home / "inference.yml").write_text(settings, "utf-8")
    return folder


def test_the_makers_folders_are_taken_from_the_variable(makers, monkeypatch):
    monkeypatch.setenv("MT_LABELS_OCR", str(makers))
    assert mt.load_ocr(threads=1).recogniser.alphabet == ocr().recogniser.alphabet


def test_the_hub_is_asked_for_the_pinned_revisions_and_only_once(makers, cli):
    pytest.importorskip("huggingface_hub")
    asked, serving = [], [False]

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            if not serving[0] or "/resolve/" not in self.path:
                return self.send_error(403)
            _, _, name, _, revision, file = self.path.split("/")
            data = (makers / name / file).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", revision)
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return self.wfile.write(data) if self.command == "GET" else None

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    save("sign.png", page([(20, 20, "Bakery")])[0])
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "MT_LABELS_OCR"))}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": "hub"}
        env |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1"}

        def run(*arguments):
            command = [sys.executable, *arguments]
            return subprocess.run(command, env=env, capture_output=True, text=True, timeout=200)

        refused = run("-m", "mt_labels.cli", "label", "sign.png", "--out", "out")
        serving[0] = True
        code = "import sys, mt_labels as mt; print(mt.load_ocr(), 'torch' in sys.modules)"
        first = run("-c", code)
        count, again = len(asked), run("-c", code)
        server.shutdown()
    assert refused.returncode == 2 and "--ocr" in refused.stderr and len(refused.stderr) < 900
    assert first.stdout == again.stdout == f"{ocr()} False\n"
    assert not [path for path in asked[count:] if "/resolve/" in path]
    assert {f"/{name}/resolve/{key}/inference.onnx" for name, key in HUB.values()} < set(asked)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no detector"),
        ({"det.onnx": "det"}, "holds no recogniser"),
        ({"det.onnx": "det", "old_det.onnx": "det", "rec.onnx": "rec"}, "several detectors"),
        ({"det.onnx": None, "rec.onnx": "rec"}, "damaged"),
        ({"det.onnx": "cls", "rec.onnx": "rec"}, "not a PP-OCR detector"),
        ({"det.onnx": "det", "rec.onnx": "det"}, "not a PP-OCR recogniser"),
        ({"det.onnx": "det", "rec.onnx": "bare"}, "inference.yml is missing"),
    ],
)
def test_a_missing_damaged_or_foreign_model_is_named(cli, makers, files, message):
    Path("models").mkdir()
    for name, role in files.items():
        if role is None:
            Path("models", name).write_bytes(ocr().files.detector.read_bytes()[:9999])
        else:
            found = makers.glob("*rec*/*.onnx") if role == "bare" else models().glob(f"*_{role}_*")
            Path("models", name).symlink_to(next(found))
    save("sign.png", page([])[0])
    result = cli("label", "sign.png", "--out", "out", "--ocr", "models")
    assert result.code == 2 and message in result.err and result.err.count("\n") == 1
    assert not Path("out").exists()
