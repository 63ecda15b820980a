"""A small set, findings about it, and a client that does what the review page does."""

import http.client
import json
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from photos import box, save, scene

WORDS = ["OPEN", "CL0SED", "SHIFTED", "GHOST", "BLUR", "FINE"]


def place(row):
    return box(20 + 120 * (row % 3), 30 + 70 * (row // 3), 90, 30)


def write_labels(file, words):
    lines = [
        ",".join([*map(str, place(row).astype(int).ravel()), w]) for row, w in enumerate(words)
    ]
    Path(file).write_text("\n".join(lines) + "\n", encoding="utf-8")


def shop(folder):
    """train/a with six words, test/b with one, and train/bare with no labels."""
    for seed, name in enumerate(("train/a", "test/b", "train/bare")):
        save(scene(seed, (400, 260)), folder / f"{name}.jpg")
    write_labels(folder / "train/gt_a.txt", WORDS)
    write_labels(folder / "test/gt_b.txt", ["EXIT"])
    return folder


def finding(kind, instance, **suggestion):
    text = None if instance is None else WORDS[instance]
    about = {"photo": "a", "split": "train", "instance": instance, "text": text, "score": 0.9}
    return {"kind": kind, "cause": "seen", **about, "suggestion": suggestion or None}


def findings_file(path, *findings):
    path.write_text(json.dumps({"findings": findings}))
    return path


class Tab:
    def __init__(self, address, name="tab"):
        self.parts, self.name = urlsplit(address), name
        self.seen = self.get("about")["seen"]

    def ask(self, path, body=None, **headers):
        """The status and the content. A path that starts with a slash goes without the key."""
        connection = http.client.HTTPConnection(self.parts.netloc, timeout=100)
        if body is not None:
            own = {"Origin": f"http://{self.parts.netloc}", "Content-Type": "application/json"}
            headers = {name: value for name, value in (own | headers).items() if value}
            body = json.dumps({"tab": self.name, "seen": self.seen, **body})
        try:
            path = path if path.startswith("/") else self.parts.path + path
            connection.request("POST" if body else "GET", path, body, headers)
            answer = connection.getresponse()
            content = answer.read()
        finally:
            connection.close()
        is_json = answer.getheader("Content-Type") == "application/json"
        return answer.status, json.loads(content) if is_json else content

    def get(self, path, **fields):
        status, content = self.ask(f"{path}?{urlencode(fields)}")
        assert status == 200, content
        return content

    def post(self, path, **body):
        status, content = self.ask(path, body)
        assert status == 200, content
        return content

    def row(self, name):
        return next(c["photo"] for c in self.get("cases")["cases"] if c["name"] == name)

    def edit(self, name, labels, **more):
        return self.post(f"photos/{self.row(name)}", labels=labels, **more)["step"]

    def open_findings(self):
        return self.get("cases", finding="*", skip=1)["cases"]

    def judge(self, case, verdict):
        labels = case["fix"]["changes"] if verdict == "accepted" else {}
        self.edit(case["name"], labels, finding=case["finding"]["number"], verdict=verdict)
