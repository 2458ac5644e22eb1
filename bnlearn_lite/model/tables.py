"""The names under which release 0.1.0 pickled its tables. Nothing else imports them."""

from .kinds import DiscreteTable as Table, GaussianTable

__all__ = ["GaussianTable", "Table"]
