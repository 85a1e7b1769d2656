"""Three releases of torch from PyPI, each with its extensions and all that they require."""

import subprocess
import sys
from pathlib import Path

from tests.real.downloads import CACHE

RELEASES = {
    "2.0.1": "torchvision==0.15.2 torchaudio==2.0.2 xformers==0.0.22 bitsandbytes==0.41.3 numpy<2",
    "2.6.0": "torchvision==0.21.0 torchaudio==2.6.0 xformers==0.0.29.post3 bitsandbytes==0.45.5",
    "2.8.0": "torchvision==0.23.0 torchaudio==2.8.0 xformers==0.0.32.post2 bitsandbytes==0.47.0",
}
# Loads each extension's library beside the installed torch, and prints which torch that is.
# Without a GPU, their own code would pass over a library that does not load.
LOAD = """
import ctypes, glob, os, torch
site, cuda = os.path.dirname(torch.__path__[0]), torch.version.cuda.replace(".", "")
for pattern in ("torchvision/_C.so", "torchaudio/lib/libtorchaudio.so", "xformers/_C.so",
                f"bitsandbytes/libbitsandbytes_cuda{cuda}.so"):
    [library] = glob.glob(f"{site}/{pattern}")
    ctypes.CDLL(library, os.RTLD_NOW)
print(f"{torch.__version__.split('+')[0]}+cu{cuda}")
"""


def fetch_all() -> list[Path]:
    folder = CACHE / "stacks"
    for torch, extensions in RELEASES.items():
        if (folder / torch).exists():
            continue
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", str(folder)]
        subprocess.run(
            [*command, "--only-binary=:all:", f"torch=={torch}", *extensions.split()], check=True
        )
        (folder / torch).touch()
    return sorted(folder.glob("*.whl"))
