"""Integrating unobserved Gaussian variables out, exactly."""

import math

import numpy as np

from ..base import Component, Integral


def integrate(component: Component) -> Integral:
    """Each variable's standardised residual is linear in the unknowns: slopes · unknowns + residuals."""
    rows, target, column = component.rows, component.target, {name: at for at, name in enumerate(component.unknown)}
    mixture, count = len(component.parameters[0]), len(component.nodes)
    slopes, residuals = np.zeros((mixture, count, len(column))), np.empty((mixture, count, len(rows)))
    log_density, mean, variance = np.zeros((3, mixture, len(rows)))
    for at, (node, lines) in enumerate(zip(component.nodes, component.parameters, strict=True)):
        sd, residual = np.sqrt(lines[..., -1]), -lines[..., 0]
        terms = {node.name: np.ones_like(sd)} | {p: -lines[..., k] for k, p in enumerate(node.numeric_parents, 1)}
        for member, slope in terms.items():
            if member in column:
                slopes[:, at, column[member]] = (slope / sd)[:, 0]
            else:
                residual = residual + slope * rows.numbers[member]
        residuals[:, at] = residual / sd
        log_density -= np.log(sd * math.sqrt(2 * math.pi))
    if column:
        basis, triangle = np.linalg.qr(slopes)
        inverse = np.linalg.inv(triangle)
        means = np.zeros((mixture, len(column), len(rows)))
        for _ in range(2):  # the second pass wins back the digits that values far from zero cost the first
            step = inverse @ (basis.mT @ residuals)
            means -= step
            residuals -= slopes @ step
        log_density -= np.log(abs(np.diagonal(triangle, 0, 1, 2)) / math.sqrt(2 * math.pi)).sum(axis=1)[:, None]
        if target in column:
            mean, variance = means[:, column[target]], (inverse[:, column[target]] ** 2).sum(axis=1)[:, None]
    with np.errstate(over="ignore"):
        return Integral(log_density - (residuals**2).sum(axis=1) / 2, mean, variance)
