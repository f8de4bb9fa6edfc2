"""Keeps one Wavesmith process warm, and compiles through it.

    python3 worker_client.py gfx1100 a.ll b.ll

Set WAVESMITH to the command if it is not `wavesmith` on the PATH.
"""
import json
import os
import shlex
import subprocess
import sys


class Worker:
    def __init__(self, *arguments):
        """`arguments` start every request's command line."""
        command = [*shlex.split(os.environ.get("WAVESMITH", "wavesmith")), "--persistent_worker", *arguments]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def run(self, *arguments):
        """Returns what the command printed. Raises RuntimeError with its diagnostics if it failed."""
        print(json.dumps({"arguments": arguments}), file=self.process.stdin, flush=True)
        response = json.loads(self.process.stdout.readline())
        if response["exitCode"] != 0:
            raise RuntimeError(response["output"])
        return response["output"]


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    cpu, *files = sys.argv[1:]
    with Worker("llc", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-filetype=hsaco") as worker:
        try:
            for file in files:
                print(worker.run("--stats", file), end="")
        except RuntimeError as error:
            sys.exit(str(error).rstrip())
