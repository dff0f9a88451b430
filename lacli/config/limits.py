"""Limits on one config, so that a typing error cannot exhaust a machine's memory or time."""

MAX_FILE_BYTES = 2**24
MAX_NESTING_DEPTH = 20
MAX_VALUES = 600_000  # in a config, with aliases expanded
MAX_TABLE_ENTRIES = 500_000  # in all tables; below MAX_VALUES, so that a stored config is readable
MAX_TRACE_BYTES = 2**30
MAX_TRACE_VALUES = 50_000_000  # lines times actions
MAX_NAME_LENGTH = 200
MAX_ACTIONS = 10_000
MAX_TEACHERS = 1_000
MAX_RESPONSES = 1_000
MAX_PLAYERS = 32  # with separate schemes, each of which is compiled
MAX_TEAM_SIZE = 1_000
MAX_PATHS = 1_000
MAX_TRIALS = 10**10
MAX_STEPS = 10**9
MAX_JOBS = 2_000  # environments times automata
MAX_CELLS = 100_000
MAX_CURVE_ROWS = 2_000_000
MAX_CURVE_VALUES = 20_000_000  # rows times measures
MAX_NOISE_ENTRIES = 5_000_000  # variances times table entries, if the cut differs by action
MAX_BYTES_PER_TRIAL = 2**25
MAX_KEPT_TRIALS = 20_000_000
MIN_PROBABILITY = 1e-7  # a draw has 30 bits, which represent this to within 1%
