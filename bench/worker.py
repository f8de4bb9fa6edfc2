"""Times a warm worker beside starting llc for each file, and then follows its memory. For Linux.

    npm run build && python3 bench/worker.py [--llc llc-19] [--requests 10000] NAME.CPU.ll...
"""
import argparse
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.dont_write_bytecode = True
sys.path.append(str(ROOT / "examples"))
os.environ["WAVESMITH"] = f'node "{ROOT}/dist/cli.cjs"'
from worker_client import Worker

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("--llc", default="llc-19")
parser.add_argument("--requests", type=int, default=10_000)
parser.add_argument("files", nargs="+", type=Path)
args = parser.parse_args()


def timed(run, lines, cpu_time):
    """Seconds by the clock, and of CPU."""
    start = time.perf_counter(), cpu_time()
    for line in lines:
        run(*line)
    return time.perf_counter() - start[0], cpu_time() - start[1]


with tempfile.TemporaryDirectory() as folder, Worker("llc") as worker:
    shared = ["-mtriple=amdgcn-amd-amdhsa", "-filetype=obj", "-o", f"{folder}/out.o"]
    lines = [[f"-mcpu={file.suffixes[-2][1:]}", str(file), *shared] for file in args.files]
    status = Path(f"/proc/{worker.process.pid}")
    worker_time = lambda: sum(map(int, (status / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")
    theirs = timed(lambda *line: subprocess.run([args.llc, *line], check=True), lines, lambda: sum(os.times()[2:4]))
    print(f"{args.llc}: {theirs[0]:.2f} s, {theirs[1]:.2f} s of CPU")
    for number in (1, 2, 3):
        clock, cpu = timed(worker.run, lines, worker_time)
        print(f"worker, pass {number}: {clock:.2f} s ({theirs[0] / clock:.1f}x), {cpu:.2f} s of CPU ({theirs[1] / cpu:.1f}x)")
    for count, line in enumerate(itertools.islice(itertools.cycle(lines), args.requests), 1):
        worker.run(*line)
        if count % 1000 == 0:
            resident = int(re.search(r"VmRSS:\s*(\d+)", (status / "status").read_text())[1])
            print(f"after {count} more requests: {resident // 1024} MB resident", flush=True)
