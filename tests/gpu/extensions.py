"""Real wheels, and a use of each.

TORCH_PYTHON names a Python 3.12 that has torch; by default it is `python3`.
"""

import os

PYTHON = os.environ.get("TORCH_PYTHON", "python3")
TAGS = "cp312-cp312-manylinux_2_28_x86_64"
TWO_TAGS = "manylinux_2_24_x86_64.manylinux_2_28_x86_64"
# Each runs the wheel's own compiled code, on the GPU if it has code for one. A library is loaded
# by its path where the package would hide a failure, or would need more packages.
USES = {
    "torchvision": """
import torchvision
torchvision.ops.nms(torch.rand(4, 4).cuda(), torch.rand(4).cuda(), 0.5)""",
    "torchaudio": """
import torchaudio
lengths = torch.tensor([4]).cuda(), torch.tensor([1]).cuda()
tokens = torch.tensor([[1]]).int().cuda()
torch.ops.torchaudio.forced_align(torch.rand(1, 4, 3).cuda(), tokens, *lengths, 0)""",
    "torchao": """
torch.ops.load_library("torchao/_C_cutlass_90a.abi3.so")
import torchao.ops
weight = torch.zeros(128, 128).cuda().to(torch.float8_e4m3fn)
torchao.ops.to_sparse_semi_structured_cutlass_sm9x_f8(weight)""",
    "torchtext": """
torch.ops.load_library("torchtext/lib/libtorchtext.so")""",
    "torchrl": """
import sys
sys.path.append("torchrl")
import _torchrl
tree = _torchrl.SumSegmentTreeFp32(4)
tree.update(torch.arange(4), torch.ones(4))
assert tree.query(0, 4) == 4""",
    "torch_harmonics": """
import torch_harmonics
convolve = torch_harmonics.DiscreteContinuousConvS2(1, 1, (8, 16), (8, 16), (3,))
assert convolve.optimized_kernel
convolve(torch.rand(1, 1, 8, 16))""",
    "torch_memory_saver": """
import os
from torch_memory_saver import torch_memory_saver as saver
saver.hook_mode = "torch"
with saver.region():
    held = torch.ones(1 << 26, device="cuda")
torch.cuda.synchronize()
free = torch.cuda.mem_get_info()[0]
saver.pause()
assert torch.cuda.mem_get_info()[0] > free
saver.resume()
assert held.fill_(2).max() == 2
os._exit(0)  # in this mode it aborts when Python frees the pool""",
    "fastsafetensors": """
import fastsafetensors, json
head = json.dumps({"a": {"dtype": "U8", "shape": [4], "data_offsets": [0, 4]}}).encode().ljust(120)
with open("a.safetensors", "wb") as file:
    file.write(len(head).to_bytes(8, "little") + head + bytes([1, 2, 3, 4]))
with fastsafetensors.fastsafe_open("a.safetensors", device="cuda:0", nogds=True) as file:
    assert file.get_tensor("a").sum() == 10""",
    "comfy_aimdo": """
from comfy_aimdo import control
assert control.init()
torch.ones(1).cuda()
assert control.init_device(0)""",
    "nvidia_cuda_runtime_cu12": """
import ctypes
runtime = ctypes.CDLL("nvidia/cuda_runtime/lib/libcudart.so.12")
assert runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(4)) == 0""",
    "lightgbm": """
import lightgbm, numpy
lightgbm.train({}, lightgbm.Dataset(numpy.random.rand(99, 2), numpy.random.rand(99)), 1)""",
}
WHEELS = [
    f"torchvision-0.26.0-{TAGS}",
    f"torchvision-0.27.0-{TAGS}",
    f"torchvision-0.25.0-{TAGS}",
    "torchvision-0.21.0-cp312-cp312-manylinux1_x86_64",
    "torchvision-0.29.2-py3-none-manylinux_2_28_x86_64",
    f"torchaudio-2.11.0-{TAGS}",
    f"torchaudio-2.9.0-{TAGS}",
    "torchaudio-2.11.1-py3-none-manylinux_2_28_x86_64",
    f"torchao-0.13.0-1-cp39-abi3-{TWO_TAGS}",
    f"torchao-0.18.0-cp310-abi3-{TWO_TAGS}",
    "torchtext-0.18.0-cp312-cp312-manylinux1_x86_64",
    f"torchrl-0.12.0-{TAGS}",
    f"torchrl-0.15.0-{TAGS}",
    f"torch_harmonics-0.9.0-cp312-cp312-{TWO_TAGS}",
    f"torch_harmonics-0.9.4-cp312-cp312-{TWO_TAGS}",
    "torch_memory_saver-0.0.10-cp39-abi3-manylinux2014_x86_64",
    "fastsafetensors-0.5.0-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64",
    "comfy_aimdo-0.6.2-cp39-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64",
    "nvidia_cuda_runtime_cu12-12.4.127-py3-none-manylinux2014_x86_64",
    "lightgbm-4.7.0-py3-none-manylinux_2_27_x86_64.manylinux_2_28_x86_64",
]
# Any other error is a fault of the test, and must not pass for a wheel that fails.
MISMATCH = r"undefined symbol|cannot open shared object|operator \S+ does not exist"


def use(project):
    return f"import torch{USES[project]}\ntorch.cuda.synchronize()"
