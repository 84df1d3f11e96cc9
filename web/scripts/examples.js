/** @type {{ label: string, text: string, gpu?: string, driver?: string }[]} */
export const examples = [
  {
    label: "A new GPU",
    text: `PyTorch version: 2.5.1+cu124
GPU 0: NVIDIA GeForce RTX 5090
Nvidia driver version: 580.65.06
Traceback (most recent call last):
  File "train.py", line 31, in <module>
    loss = model(batch)
RuntimeError: CUDA error: no kernel image is available for execution on the device`,
  },
  {
    label: "An old driver",
    text: `torch 2.9.0+cu130
| NVIDIA-SMI 535.104.05    Driver Version: 535.104.05    CUDA Version: 12.2 |
|   0  NVIDIA A100-SXM4-80GB    On  | 00000000:07:00.0 Off |              0 |
RuntimeError: The NVIDIA driver on your system is too old (found version 12020).`,
  },
  {
    label: "A harmless warning",
    text: `mxnet-cu112 1.9.1
cuDNN lib mismatch: linked-against version 8201 != compiled-against version 8101.`,
  },
  {
    label: "A Dockerfile",
    gpu: "Tesla V100",
    driver: "580",
    text: `FROM python:3.12-slim
WORKDIR /app
RUN pip install torch==2.11.0
CMD ["python", "train.py"]`,
  },
];
