"""Uses the window as a person would, and checks screenshots of it. scripts/test-window runs this under Xvfb.

Usage: check.py PROGRAM [PICTURE]. PICTURE receives a screenshot, once the waves have crossed the tank.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageGrab

Pixels = NDArray[np.int16]

WIDTH, HEIGHT = 960, 600
PATIENCE_SECONDS = 120


def xdotool(*arguments: str | int) -> str:
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE_SECONDS).stdout


def screenshot() -> Pixels:
    """With no window manager, the window lies at the screen's top left corner."""
    return np.asarray(ImageGrab.grab((0, 0, WIDTH, HEIGHT), xdisplay=os.environ["DISPLAY"]), dtype=np.int16)


def crests(pixels: Pixels) -> NDArray[np.bool_]:
    return pixels[..., 0] > pixels[..., 2] + 40


def troughs(pixels: Pixels) -> NDArray[np.bool_]:
    return pixels[..., 2] > pixels[..., 0] + 40


def is_wall(pixels: Pixels) -> bool:
    return bool((pixels > 200).all())


def check(program: subprocess.Popen[bytes], picture: str | None) -> None:
    def wait_until(claim: str, holds: Callable[[Pixels], bool | np.bool_]) -> Pixels:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds(pixels := screenshot()):
            if program.poll() is not None:
                sys.exit(f"the program ended with status {program.returncode} before {claim}")
            if time.monotonic() > deadline:
                sys.exit(f"it never happened that {claim}")
            time.sleep(0.1)
        print(f"ok: {claim}")
        return pixels

    def stays(pixels: Pixels) -> bool:
        time.sleep(1)
        return np.array_equal(pixels, screenshot())

    wait_until("the wall is drawn", lambda pixels: is_wall(pixels[:230, 229]) and not is_wall(pixels[244, 229]))
    beyond = np.s_[:, 240:]
    first = wait_until(
        "waves pass the slits", lambda pixels: min(crests(pixels[beyond]).sum(), troughs(pixels[beyond]).sum()) > 1000
    )
    wait_until("crests move to where troughs were", lambda pixels: (crests(pixels) & troughs(first)).sum() > 1000)
    if picture:
        crossed = wait_until("waves cross the tank", lambda pixels: crests(pixels[:, 880:]).any())
        image = Image.fromarray(crossed.astype(np.uint8))
        image.quantize(48, Image.Quantize.MAXCOVERAGE, kmeans=2).save(picture, optimize=True)

    window = xdotool("search", "--name", "^ndgpu").strip()
    xdotool("windowfocus", "--sync", window, "key", "space")
    paused = wait_until("Space pauses", stays)

    xdotool("mousemove", 800, 120, "click", 1)
    dented = wait_until("a click drops a stone", lambda pixels: pixels[120, 800, 0] > 245)
    rows, columns = np.nonzero(np.abs(dented - paused).max(axis=-1) > 8)
    if np.hypot(rows - 120, columns - 800).max() > 50:
        sys.exit("the stone changed pixels far from the pointer")

    xdotool("key", "space")
    wait_until("Space resumes", lambda pixels: (crests(pixels) & troughs(paused)).sum() > 1000)
    xdotool("windowsize", window, WIDTH // 2, HEIGHT // 2)
    wait_until("the picture follows the window's size", lambda pixels: is_wall(pixels[:115, 114]))

    xdotool("key", "Escape")
    if status := program.wait(PATIENCE_SECONDS):
        sys.exit(f"after Escape, the program ended with status {status}")


def main() -> None:
    with subprocess.Popen([sys.argv[1]]) as program:
        try:
            check(program, sys.argv[2] if len(sys.argv) > 2 else None)
        finally:
            program.kill()


if __name__ == "__main__":
    main()
