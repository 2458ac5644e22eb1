"""The limits that docs/speed.md states."""

FILE_BYTES = 256 << 20
NESTING = 100
STATES = 10_000
CELLS = 1 << 27
MAGNITUDE = 1e100  # of a weight or a Gaussian value, so that their products stay finite
ROW_BYTES = 16 << 20
GAUSSIAN_MIXTURE = 1 << 16
GAUSSIAN_UNKNOWNS = 2_000
TRIALS = 10_000
TRACE_CELLS = 10_000_000
LEARNT_CELLS = 1 << 22  # in all the tables whose prior is learnt
TABULATED_CELLS = 1 << 21  # of a variable that another tool's format needs as a full table
SENSITIVE_ENTRIES = 1 << 20  # that `sensitivity` lists
DRAWS = 10_000  # of `impute`, for each row
