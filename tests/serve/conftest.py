import re
import subprocess
import sys

import pytest


@pytest.fixture
def serve(tmp_path):
    """Starts `pspec serve` in the test's folder. Gives the process, with the page's `address`."""
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "perceptron_spec", "serve", "--no-browser", *map(str, arguments)]
        process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        processes.append(process)
        process.address = re.search(r"http://\S+", process.stdout.readline())[0]
        return process

    yield start
    for process in processes:
        process.kill()
        assert "Traceback" not in process.communicate()[1]
