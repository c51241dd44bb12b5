"""Ends a process's children when that process is gone, even if it was killed outright.

Neither Python nor Java has a portable way to die with a parent. So the parent runs this file and
lists its children's pids on its stdin, which closes however the parent ends.
"""

import contextlib
import sys

import psutil

GRACE = 1.5  # short, so that all is gone before a new stack's roles are up


def main() -> None:
    children: list[psutil.Process] = []
    for line in sys.stdin:
        children = []
        for pid in line.split():
            with contextlib.suppress(psutil.Error):
                children.append(psutil.Process(int(pid)))
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for child in children:
            with contextlib.suppress(psutil.Error):
                end(child)
        _, children = psutil.wait_procs(children, GRACE)


if __name__ == "__main__":
    main()
