"""Reports in their several versions, and machines as people type them."""

# ruff: noqa: E501 (output lines are quoted whole)
from tests.support.verdicts import match, understood

JETSON = "platform=linux arch=aarch64"
MACHINES = {
    "GPU 0: NVIDIA RTX A6000\nGPU 1,2: NVIDIA L40S\nGPU 0 Compute Capability: 8.6\nGPU 1,2 Compute Capability: 8.9": "cc=8.6,8.9",
    "GPU 0,1: AMD Instinct MI300X\nGPU 0,1 Compute Capability: 9.4\nROCM_HOME: /opt/rocm\nPyTorch: 2.7.0+rocm6.3": "gfx=gfx942 torch=2.7.0+rocm6.3",
    "sys.platform: win32\nPython: 3.8.5 [MSC v.1916 64 bit]\nGPU 0: NVIDIA GeForce RTX 3090": "cc=8.6 python=3.8 platform=windows",
    "CUDA Driver Version: 570.144": "driver=570.144",
    "   \\\\   /|    GPU: Tesla T4. Max memory: 14.7 GB. Platform = Linux.\nO^O/ \\_/ \\    Pytorch: 2.2.1. CUDA = 7.5. CUDA Toolkit = 12.1.": "cc=7.5 platform=linux torch=2.2.1+cu121",
    "\\\\   /|    AMD Radeon RX 7900 XTX. Num GPUs = 1. Max memory: 24 GB. Platform: Linux.\nO^O/ \\_/ \\    Torch: 2.8.0+rocm6.4. ROCm Toolkit: 6.4.4. Triton: 3.4.0": "gfx=gfx1100 platform=linux torch=2.8.0+rocm6.4",
    "Model: NVIDIA Orin Nano Developer Kit - Jetpack 5.1.2 [L4T 35.4.1]\n - CUDA: 11.4.315\n - cuDNN: 1.0": f"cc=8.7 toolkit=11.4 {JETSON}",
    " - NVIDIA Jetson Nano (Developer Kit Version)\n   * Jetpack 4.6 [L4T 32.6.1]\n   * CUDA: 10.2.300": f"cc=5.3 toolkit=10.2 {JETSON}",
    "Model: Jetson-AGX - Jetpack 5.1 [L4T 35.2.1]\n - Module: NVIDIA Jetson AGX Xavier (32 GB ram)": f"cc=7.2 {JETSON}",
    "Windows 11\nGPU: Radeon RX9070\nPython 3.12.10": "gfx=gfx1201 platform=windows python=3.12.10",
    "**OS:** Windows 11 (WSL2)\n**GPU:** 2x RTX 3090 24 GB, GTX 1080 Ti\nDriver: 560.94\nCUDA: 12.6": "cc=6.1,8.6 platform=linux driver=560.94",
    "Ubuntu 22.04, RTX 4070 12GB, python 3.10": "cc=8.9 platform=linux python=3.10",
    "显卡：RTX 4060\n系统：Win11": "cc=8.9 platform=windows",
    "GPU: 8 x A100 (80 GB)": "cc=8.0",
    "GPU: None\nGPU available: True\nPython 3.12": "python=3.12",
    "GPU: Voodoo 5\ngpu=rtx 3060": "cc=8.6",
}  # fmt: skip


def test_each_text_gives_its_machine(server):
    for text, right in MACHINES.items():
        answer = match(server, text)
        assert (understood(answer), answer["questions"]) == (set(right.split()), []), text


def test_a_gpu_that_cannot_be_read_is_asked_for(server):
    for text in ("GPU: Voodoo 5", "it fails on my new RTX 3060 laptop since then", "L4T: 36.4.0"):
        assert "Which GPU" in match(server, f"{text}\nPython 3.12")["questions"][0], text
