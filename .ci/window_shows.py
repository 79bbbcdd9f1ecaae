"""Starts a game on the present display, and waits until enough of the screen has one colour.

usage: window_shows.py RRGGBB PIXELS COMMAND...
"""

import subprocess
import sys
import time


def main(colour: str, pixels: str, *command: str) -> str | None:
    stored = bytes.fromhex(colour)[::-1]  # X has blue, green, red.
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as game:
        try:
            for _ in range(60):
                time.sleep(0.5)
                screen = subprocess.check_output(["xwd", "-root", "-silent"])
                if screen.count(stored) > int(pixels) and game.poll() is None:
                    print(f"the window shows over {pixels} pixels of #{colour}")
                    return None
            return f"the window never showed over {pixels} pixels of #{colour}"
        finally:
            game.terminate()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
