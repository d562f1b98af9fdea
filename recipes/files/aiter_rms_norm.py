"""Runs aiter's RMSNorm kernel, and prints its largest error against torch's on the CPU."""

import argparse

import aiter
import torch

EPSILON = 1e-5


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", default="cuda")
    device = parser.parse_args().device

    torch.manual_seed(1)
    rows = (3 * torch.randn(256, 4096)).bfloat16()
    weights = torch.randn(4096).bfloat16()
    expected = torch.nn.functional.rms_norm(rows.float(), weights.shape, weights.float(), EPSILON)
    computed = aiter.rms_norm(rows.to(device), weights.to(device), EPSILON).float().cpu()
    errors = (computed - expected).abs() / (1 + expected.abs())
    print("largest error:", errors.max().item())


if __name__ == "__main__":
    main()
