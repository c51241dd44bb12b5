"""Ends a process's children when that process is gone, even if it was killed outright.

Neither Python nor Java has a portable way to die with a parent. So the parent runs this file and
writes each child's pid to its stdin, which closes however the parent ends.
"""

import contextlib
import sys

import psutil

GRACE = 4.0


def main() -> None:
    children: list[psutil.Process] = []
    for line in sys.stdin:
        children = [child for child in children if child.is_running()]
        with contextlib.suppress(psutil.Error):
            children.append(psutil.Process(int(line)))
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for child in children:
            with contextlib.suppress(psutil.Error):
                end(child)
        _, children = psutil.wait_procs(children, GRACE)


if __name__ == "__main__":
    main()
