"""Prints the median seconds that PyTorch takes for an epoch over the rows of a .npy file."""

import statistics
import sys
import time
from itertools import pairwise

import numpy as np
import torch
from torch import nn


def stack(widths: list[int]) -> list[nn.Module]:
    layers = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.SiLU()]
    return layers[:-2]


def main() -> None:
    rows = torch.from_numpy(np.load(sys.argv[1]))
    widths = [784, 1000, 500, 250, 30]
    torch.set_flush_denormal(True)
    network = nn.Sequential(*stack(widths), *stack(widths[::-1]), nn.Sigmoid())
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        for chosen in torch.randperm(len(rows)).split(128):
            batch = rows[chosen]
            optimizer.zero_grad()
            (network(batch) - batch).square().sum(dim=1).mean().backward()
            optimizer.step()
        seconds.append(time.perf_counter() - start)
    print(statistics.median(seconds))


main()
