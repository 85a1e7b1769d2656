# Programs that the last check runs in the environment, each in a process of its own.

# By module, the projects that bring it.
FRAMEWORKS = {
    "torch": r"torch$",
    "jax": r"jax(-(cuda|rocm).*)?$",
    "tensorflow": r"(tensorflow|tf-nightly)(-gpu|-cpu|-rocm)?$",
    "cupy": r"cupy(-(cuda|rocm).*)?$",
    "onnxruntime": r"onnxruntime(-gpu|-rocm|-migraphx)?$",
}

# Each gets MAKER, and the pins of what is INSTALLED. It prints DEVICE if it has computed there, and
# fails if it was built to and cannot. It prints nothing for a build that is not for that maker.
ON_GPU = {}
ON_GPU["torch"] = """import torch
own = {"cuda": "cuda", "rocm": "hip", "xpu": "xpu"}[MAKER]
made_for = getattr(getattr(torch, "version", None), own, None)
if made_for or "+" + MAKER in getattr(torch, "__version__", ""):
    device = "xpu" if MAKER == "xpu" else "cuda"
    if (torch.ones(4, device=device) * 2).sum().item() != 8:
        raise SystemExit("The GPU gave a wrong result")
    print("DEVICE " + getattr(torch, device).get_device_name())
"""
ON_GPU["jax"] = """import os, re
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax, jax.numpy
if re.search(r"\\b(jax-|jaxlib==\\S+\\+)" + MAKER, INSTALLED):
    device = jax.devices()[0]
    if device.platform == "cpu":
        raise SystemExit("jax has a plug-in for this GPU, but is falling back to cpu")
    ones = jax.numpy.ones((2, 2))
    if float(jax.numpy.dot(ones, ones).sum()) != 8:
        raise SystemExit("The GPU gave a wrong result")
    print("DEVICE " + device.device_kind)
"""
ON_GPU["tensorflow"] = """import os, re
os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"
import tensorflow as tf
name = tf.test.gpu_device_name()
if name:
    old = getattr(getattr(tf, "compat", None), "v1", tf)
    with tf.Graph().as_default(), tf.device(name):
        ones = old.placeholder(tf.float32, (2, 2))
        total = tf.reduce_sum(tf.matmul(ones, ones))
        session = old.Session(config=old.ConfigProto(allow_soft_placement=False))
        if session.run(total, {ones: [[1, 1], [1, 1]]}) != 8:
            raise SystemExit("The GPU gave a wrong result")
    print("DEVICE " + name)
elif MAKER == "rocm" and "tensorflow-rocm" in INSTALLED or (
    MAKER == "cuda" and tf.test.is_built_with_cuda()
    and re.search("tensorflow-gpu|nvidia-cuda-nvcc", INSTALLED)
):
    raise SystemExit("TensorFlow is installed for this GPU, but would use the CPU")
"""
ON_GPU["cupy"] = """import cupy
if float((cupy.ones(4) * 2).sum()) != 8:
    raise SystemExit("The GPU gave a wrong result")
print("DEVICE " + cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
"""
# The model is y = x + x, for four floats.
ON_GPU["onnxruntime"] = r"""import onnxruntime
own = {"cuda": ["CUDA"], "rocm": ["MIGraphX", "ROCM"], "xpu": []}[MAKER]
providers = [name + "ExecutionProvider" for name in own]
for provider in [name for name in providers if name in onnxruntime.get_available_providers()][:1]:
    import numpy
    model = (b"\x08\x07\x3a\x35\x0a\x0e\x0a\x01x\x0a\x01x\x12\x01y\x22\x03Add\x12\x01g"
             b"\x5a\x0f\x0a\x01x\x12\x0a\x0a\x08\x08\x01\x12\x04\x0a\x02\x08\x04"
             b"\x62\x0f\x0a\x01y\x12\x0a\x0a\x08\x08\x01\x12\x04\x0a\x02\x08\x04\x42\x02\x10\x0d")
    session, step = onnxruntime.InferenceSession(model, providers=[provider]), ""
    if session.get_providers()[0] != provider and hasattr(onnxruntime, "preload_dlls"):
        onnxruntime.preload_dlls()
        session = onnxruntime.InferenceSession(model, providers=[provider])
        step = " once onnxruntime.preload_dlls() was called"
    if session.get_providers()[0] != provider:
        raise SystemExit("onnxruntime cannot start its %s, so it would use the CPU" % provider)
    session.disable_fallback()
    if session.run(None, {"x": numpy.ones(4, "float32")})[0].sum() != 8:
        raise SystemExit("The GPU gave a wrong result")
    print("DEVICE " + provider + step)
"""

# After the package's import, it loads each compiled file that the dist-info folder INFO lists, and
# prints the errors by file. A library that a wheel brings is loaded first, as the package would.
# Each file gets a process, since a second copy of the same operators aborts; that tells nothing.
LOAD_ALL = r"""import csv, ctypes, json, os, re, signal
site = os.path.dirname(INFO)
def compiled_in(info):
    with open(info + "/RECORD") as record:
        paths = [row[0] for row in csv.reader(record) if row]
    return [path for path in paths if re.search(r"\.(so(\.\d+)*|pyd)$", path)]
def error_of(path):
    while True:
        try:
            ctypes.CDLL(os.path.join(site, path))
            return ""
        except OSError as error:
            missing = re.match(r"(\S+): cannot open shared object", str(error))
            own = brought.pop(missing.group(1), None) if missing else None
            if not own or error_of(own):
                return str(error)
def error_apart(path):
    if not hasattr(os, "fork"):
        return error_of(path)
    reading, writing = os.pipe()
    if os.fork() == 0:
        signal.alarm(120)
        os.write(writing, json.dumps(error_of(path)).encode())
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as answer:
        text = answer.read()
    os.wait()
    return json.loads(text or '""')
infos = [site + "/" + name for name in os.listdir(site or ".") if name.endswith(".dist-info")]
infos = [info for info in infos if os.path.exists(info + "/RECORD")]
brought = {os.path.basename(path): path for info in infos for path in compiled_in(info)}
paths = [path for path in (compiled_in(INFO) if INFO in infos else []) if ".libs/" not in path]
print("\nLOADED " + json.dumps({path: error_apart(path) for path in paths}))
"""
