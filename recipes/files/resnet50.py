"""Trains ResNet-50 on random images for a few steps, and prints the speed and the loss.

It needs torch alone, and downloads nothing.
"""

import argparse
import math
import sys
import time

import torch
from torch import nn

CLASSES = 1000


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False),
        nn.BatchNorm2d(outputs),
    )


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            convolution(inputs, width, 1),
            nn.ReLU(),
            convolution(width, width, 3, stride),
            nn.ReLU(),
            convolution(width, 4 * width, 1),
        )
        same_shape = inputs == 4 * width and stride == 1
        self.shortcut = nn.Identity() if same_shape else convolution(inputs, 4 * width, 1, stride)

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.body(batch) + self.shortcut(batch))


def resnet50() -> nn.Module:
    layers = [convolution(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, padding=1)]
    inputs = 64
    for width, blocks, stride in [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]:
        for block in range(blocks):
            layers.append(Bottleneck(inputs, width, stride if block == 0 else 1))
            inputs = 4 * width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, CLASSES))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--steps", type=int, default=20)
    arguments = parser.parse_args()

    torch.manual_seed(1)
    model = resnet50().to(arguments.device)
    images = torch.randn(arguments.batch, 3, 224, 224, device=arguments.device)
    labels = torch.randint(CLASSES, (arguments.batch,), device=arguments.device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001)

    def train(steps: int) -> float:
        for _ in range(steps):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimizer.step()
        return float(loss.item())  # this waits for the device

    first_loss = train(1)
    train(2)  # the first steps choose and compile kernels
    started = time.perf_counter()
    last_loss = train(arguments.steps)
    seconds = time.perf_counter() - started

    print("parameters:", sum(parameter.numel() for parameter in model.parameters()))
    print(f"images per second: {arguments.batch * arguments.steps / seconds:.2f}")
    print("loss:", last_loss)
    # It sees one batch again and again, so right gradients must lower the loss.
    if not (math.isfinite(first_loss) and last_loss < first_loss):
        sys.exit(f"the loss went from {first_loss} to {last_loss}")


if __name__ == "__main__":
    main()
