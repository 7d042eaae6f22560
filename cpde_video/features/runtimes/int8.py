"""Linear layers in 8-bit integers, as operators of ONNX Runtime. They can be traced, but not run in PyTorch.

With a row of inputs x ≈ s·(q − z) in bytes q, and a column of weights w ≈ t·k in small integers k:

    x·w + b  ≈  s·t·(q·k) − s·z·t·Σk + b

Each token has its own s and z. One range for a whole clip would be set by its few outlying tokens, and would blur
the small changes between frames that tell actions apart.
"""

import torch
from torch import Tensor, nn

# Without VNNI, x86 adds two products in 16 bits, and 2·255·64 just fits. So every CPU gets the same sums.
MAX_WEIGHT = 64


class Int8Linear(nn.Module):
    integers: Tensor
    steps: Tensor
    offsets: Tensor

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach().T
        steps = weight.abs().amax(0).clamp_min(1e-12) / MAX_WEIGHT
        integers = (weight / steps).round()
        bias = torch.zeros_like(steps) if linear.bias is None else linear.bias.detach()
        self.register_buffer("integers", integers.to(torch.int8).contiguous())
        self.register_buffer("steps", steps)
        self.register_buffer("offsets", torch.stack([-steps * integers.sum(0), bias]))

    def forward(self, inputs: Tensor) -> Tensor:
        from torch.onnx.ops import symbolic

        rows = inputs.flatten(0, -2)
        low, high = rows.amin(1).clamp_max(0), rows.amax(1).clamp_min(1e-12)
        step = (high - low) / 255
        zero = (-low / step).round()
        quantized = symbolic(
            "QuantizeLinear", (rows, step, zero.to(torch.uint8)), {"axis": 0}, dtype=torch.uint8, shape=rows.shape
        )
        products = symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (quantized, self.integers, torch.ones(1), self.steps),
            dtype=torch.float32,
            shape=(rows.shape[0], len(self.steps)),
            version=1,
        )
        outputs = torch.addmm(
            products * step[:, None], torch.stack([step * zero, torch.ones_like(step)], 1), self.offsets
        )
        return outputs.unflatten(0, inputs.shape[:-1])


def quantize(network: nn.Module) -> None:
    """Replace its linear layers. Convolutions and attention itself stay in float32."""
    for module in list(network.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Linear:
                setattr(module, name, Int8Linear(child))
