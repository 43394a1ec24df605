"""An engine in a process of its own, driven by one line of JSON each way.

The engine speaks first: {"protocol": 2, "adapter": ..., "version": ...}. Then it answers requests:

    {"do": "load", "work": {"op": OP, ...}, "inputs": [{"path": NPY, "shape": [...]}]}  ->  {"idioms": [NAME]}
    {"do": "time", "idiom": NAME, "calls": N}                                           ->  {"seconds": [for each call]}
    {"do": "save", "path": NPY}, the result of the last call                            ->  {}

Any answer may be {"error": TEXT} instead. The engine does the timing, so the pipe is not part of it.
"""

import json
import queue
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

PROTOCOL = 2
# Autotuning on a busy software adapter takes minutes.
PATIENCE_SECONDS = 900


class WorkerError(Exception):
    """An engine refused a request, died or hung."""


class Worker:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str], folder: Path) -> None:
        self._log = folder / "stderr.log"
        with self._log.open("wb") as log:
            try:
                self._process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment, cwd=folder
                )
            except OSError as error:
                raise WorkerError(str(error)) from error
        self._lines: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._read_lines, daemon=True).start()
        try:
            self.greeting = self._answer()
            if self.greeting.get("protocol") != PROTOCOL:
                raise WorkerError(f"it speaks protocol {self.greeting.get('protocol')}, not {PROTOCOL}: rebuild it")
        except WorkerError:
            self.close()
            raise

    def ask(self, do: str, **details: object) -> dict[str, Any]:
        assert self._process.stdin
        try:
            self._process.stdin.write(json.dumps({"do": do, **details}).encode() + b"\n")
            self._process.stdin.flush()
        except OSError:
            raise self._death() from None
        return self._answer()

    def close(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        self._wait()

    def _wait(self) -> int:
        try:
            return self._process.wait(timeout=10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()

    def _read_lines(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                # Drivers and libraries print things of their own.
                if line.startswith(b"{"):
                    self._lines.put(line)
        self._lines.put(b"")

    def _answer(self) -> dict[str, Any]:
        try:
            line = self._lines.get(timeout=PATIENCE_SECONDS)
        except queue.Empty:
            self._process.kill()
            raise WorkerError(f"no answer in {PATIENCE_SECONDS} s") from None
        if not line:
            self._lines.put(b"")
            raise self._death()
        answer: dict[str, Any] = json.loads(line)
        if "error" in answer:
            raise WorkerError(answer["error"])
        return answer

    def _death(self) -> WorkerError:
        status = self._wait()
        last_words = " ".join(self._log.read_text(errors="replace").strip().splitlines()[-3:])
        return WorkerError(f"exited with status {status}: {last_words}")
