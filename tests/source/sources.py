from pathlib import Path

KERNEL = "\n__global__ void k(int *out) { *out = VALUE; }\n"


def save(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())


def nvrtc_options(*options):
    return [f"--nvrtc={option}" for option in options]
