"""Runs a command, then prints its wall seconds, its peak megabytes and its processor seconds.

A child's peak memory starts from its parent's, so the parent has to be as small as this script.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=False).returncode
    seconds = time.perf_counter() - start
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(seconds, megabytes, used.ru_utime + used.ru_stime)
    sys.exit(status)
