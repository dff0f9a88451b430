"""An invalid rule is rejected at the offending line, or fails a run-time check."""

import functools
import gc
import linecache
import re
import sys
import textwrap
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from engines import ORIGINS, assert_same_bytes, create_engine_batches, evaluate, run_on_engines
from helpers import CHECKOUT, write_file

from lacli import lanes, schemes
from lacli.errors import RuleError
from lacli.lanes import INT, Random, full, when
from lacli.lanes.control import MAX_ITERATION_COUNT
from lacli.lanes.random import DRAW_RANGE

RULE = """\
import datetime, functools, itertools, logging, os, random, statistics, time, numpy as np
lazy import math
from random import gauss
from lacli.lanes import *
calls, history, counter, shared, RATE = 0, [], itertools.count(), np.random.default_rng(1), 1
class Helper:
    total, items, draw = 0, [], functools.partial(np.random.uniform, 0, 1)
def start(self, origin):
    self.rng, self.p, self.x, self.n = Random(origin, 0), full(3, 1 / 3), zeros(), zeros(dtype=INT)
    {start}
def step(self):
{step}
"""


def compile_rule(step, start="pass"):
    source = RULE.format(start=start, step=textwrap.indent(step, "    "))
    linecache.cache["<rule>"] = len(source), None, source.splitlines(keepends=True), "<rule>"
    namespace = {"__name__": "rule"}
    exec(compile(source, "<rule>", "exec"), namespace)
    return namespace


def create_batches(namespace, **options):
    return create_engine_batches(
        namespace["start"], namespace["step"], checks_enabled=True, origin=ORIGINS[:8], **options
    )


# A trailing # marks the line that the error must point to.
@pytest.mark.parametrize(
    ("step", "start", "expected"),
    [
        ("if random.random() < 1e-9:  #\n    self.x += 1", "pass", "Draw from self.rng"),
        ("self.x += 0 * gauss(0, 1)  #", "pass", "gauss would give one value for all"),
        ("self.x += np.random.rand() > 2  #", "pass", "RandomState.rand would"),
        (
            "self.x += self.gen.random()  #",
            "self.gen = np.random.default_rng(3)",
            "Generator.random would",
        ),
        ("self.x += np.random.default_rng(3).random()  #", "pass", "default_rng would"),
        ("pass", "self.x += shared.random()  #", "Generator.random would"),
        ("pass", "self.x += random.choice([1])  #", "Random.choice would"),
        ("self.x += time.time() < 0  #", "pass", "time.time would"),
        ("global calls\ncalls += 1  #\nself.x += calls > 50", "pass", "calls changes"),
        ("history.append(1)  #\nself.x += len(history) > 50", "pass", "history changes"),
        ("self.x += next(counter) > 50  #", "pass", "counter is an iterator"),
        ("self.x += next(self.cycle)  #", "self.cycle = itertools.cycle([1])", "an iterator"),
        ("self.helper.total += 1  #\npass", "self.helper = Helper()", "self.helper changes"),
        ("Helper.total += 1  #", "pass", "Helper changes"),
        ("counts = self.counts\ncounts[0] += 1  #", "self.counts = np.zeros(2)", "self.counts"),
        ("draw = np.random.rand\nself.x += draw() > 2  #", "pass", "RandomState.rand would"),
        ("self.x += getattr(np.random, 'sample')() > 2  #", "pass", "random.sample would"),
        ("self.x += Helper.draw() > 2  #", "pass", "RandomState.uniform would"),
        ("self.x += max(map(random.expovariate, [1])) < 0  #", "pass", "expovariate would"),
        ("self.x += 0 * statistics.NormalDist().samples(1)[0]  #", "pass", "Random.random would"),
        ("self.x += datetime.datetime.now().year < 0  #", "pass", "datetime.now would"),
        ("self.x += os.urandom(1)[0] < 0  #", "pass", "urandom would"),
        ("pass", "self.x += np.random.default_rng().random() > 2  #", "default_rng would"),
        ("pass", "np.random.default_rng(1); shared.random()  #", "shared changes"),
        ("global latest\nlatest = self.x  #\npass", "pass", "latest changes"),
        ("for k in zip([1], counter):  #\n    pass", "pass", "counter changes"),
        ("self.helper.items.append(1)  #\npass", "self.helper = Helper()", "self.helper"),
        ("type(self).count = 1  #\npass", "pass", "FunctionModel changes"),
        ("self.x += Table(2)[0]  #", "pass", "make it in start()"),
        ("pass", "self.table = Table(-1)  #", "an integer of at least 1, not -1"),
        ("pass", "self.table = Table(self.n)  #", "self.largest"),
        ("y = 0\nfor _ in when(self.x > 0):  #\n    y = 1\nself.x += y", "pass", "`y` is set"),
        ("y = 0\nfor i in repeat(3):  #\n    y = y + i", "pass", "`y` is set"),
        ("y = 3\nfor _ in repeat_while(lambda: y > 0):  #\n    y = 0", "pass", "`y` is set"),
        ("for i in repeat(9):  #\n    break\nself.x += 1", "pass", "`break` and `return`"),
        ("for _ in when(self.x > 0):  #\n    return", "pass", "`break` and `return`"),
        ("ys = [self.x + i for i in repeat(9)]\nself.x += ys[0]  #", "pass", "used outside"),
        ("for _ in when(self.p > 0):  #\n    pass", "pass", "vector.any()"),
        ("np.argmin(self.p)  #", "pass", "write self.rng.argmin(vector)"),
        ("self.p.argmax()  #", "pass", "write self.rng.argmax(vector)"),
        ("np.sort(self.p)  #", "pass", "write rank(vector)"),
        ("np.sum(self.p, axis=0)  #", "pass", "takes no axis"),
        ("self.p = np.array([self.x, self.x, self.x])  #", "pass", "stack([...])"),
        ("pass", "self.p = np.array([0.7, 0.2, 0.1])  #", "stack([...])"),
        ("self.p = [0.7, 0.2, 0.1]  #\npass", "pass", "stack([...])"),
        (
            "def make_array():\n    return np.ones(3)\nself.p = make_array()  #",
            "pass",
            "stack([...])",
        ),
        ("self.x += np.arange(3)[self.n]  #", "pass", "stack([...])"),
        ("self.x += self.p[3]  #", "pass", "index 3 is out of range for a vector of length 3"),
        ("self.p[self.p > 0]  #", "pass", "cannot be boolean"),
        ("self.p[positions(2)] = 1  #", "pass", "must be a scalar, not a vector of length 2"),
        ("bincount(positions(3), self.n)  #", "pass", "`length` of bincount"),
        ("bincount(self.n, 3)  #", "pass", "`indices` of bincount"),
        ("bincount(positions(4), 4, self.p)  #", "pass", "different lengths: 4 and 3"),
        ("self.x = self.x << 2  #", "pass", "need integer operands"),
    ],
)
def test_an_invalid_rule_is_rejected_at_its_line(step, start, expected):
    with pytest.raises(RuleError) as error_info:
        create_batches(compile_rule(step, start))
    assert expected in str(error_info.value)
    lines = [f.line for f in traceback.extract_tb(error_info.tb) if f.filename == "<rule>"]
    assert lines[-1].endswith("#")


@pytest.mark.parametrize(
    ("step", "expected", "failing_step"),
    [
        ("self.rng.chance(sqrt(2 - self.x))", "NaN as a chance", 3),
        ("self.rng.argmax(self.p * sqrt(1 - self.x))", "values with NaN", 2),
        ("self.table[0] = sqrt(1 - self.x)", "NaN in a Table", 2),
        ("self.table[self.x * math.inf]", "outside its vector or Table", 1),
        ("self.n = (self.n + 300) * (self.n + 300)", "does not fit in 32 bits", 2),
        ("self.n += 2**30", "does not fit in 32 bits", 2),
        ("self.n += 15\nself.p = self.p * (1 << self.n)", "does not fit in 32 bits", 3),
        ("self.n = 1 // self.n", "division by 0", 1),
        ("self.rng.beta(self.p, self.p, shapes_at_least_one=True)", "below 1", 1),
        ("self.rng.beta(self.p, 2 - self.x)", "not positive", 2),
        ("self.p[positions(20) % 2 + self.x]", "outside its vector or Table", 2),
        ("self.table[stack([0, 1 - self.x])]", "outside its vector or Table", 2),
        ("bincount(positions(20) + self.x, 22)", "outside its vector or Table", 3),
        ("bincount(positions(20) % 2, 2, (self.x * 1e8).astype(INT))", "32 bits", 3),
        ("cos(self.x * 4e11)", "exceeds 1e+12", 3),
    ],
)
def test_a_failed_check_reports_its_step_and_line(step, expected, failing_step):
    for batch in create_batches(compile_rule("self.x += 1\n" + step, "self.table = Table(2)")):
        batch.advance(5)
        failure = batch.find_failure()
        assert expected in failure.message
        assert (failure.step, failure.location) == (
            failing_step,
            f"<rule>:{13 + step.count(chr(10))}",
        )


def test_a_rule_is_monitored_in_every_trace():
    namespace = compile_rule("self.x += 0 * random.random()")
    for _ in range(3):
        with pytest.raises(RuleError, match=r"Draw from self\.rng, as in"):
            create_batches(namespace)


def test_a_generator_that_started_before_the_trace_is_monitored():
    namespace = compile_rule("self.x += 0 * draw()")
    generator = eval("(random.random() for _ in itertools.count())", namespace)
    next(generator)
    namespace["draw"] = functools.partial(next, generator)
    with pytest.raises(RuleError, match=r"Draw from self\.rng, as in"):
        create_batches(namespace)


def test_an_infinite_loop_is_stopped():
    namespace = compile_rule("for _ in repeat_while(lambda: self.x >= 0):\n    self.x += 1")
    batch = create_batches(namespace)[1]
    batch.advance(1000)
    assert "still in a loop" in batch.find_failure().message
    assert (batch.variables["x"] == MAX_ITERATION_COUNT).all()  # Later steps skip the loop.


def test_pure_python_is_accepted():
    step = """\
terms = []
for k in range(3):
    terms.append(self.weights[k] * math.sqrt(k) * RATE)
for _ in when(self.x < 0):
    k = terms[0]
    self.totals[0] += k
if RATE > 1:
    np.random.rand()
logging.getLogger('rule').warning('reads the clock')
self.x += datetime.timedelta(days=1).days
for k in range(2):
    self.x += sum(terms) * self.helper.total
"""
    start = "self.weights = np.random.default_rng(3).random(3); self.totals = [0]"
    start += "; self.helper = Helper()"
    for batch in create_batches(compile_rule(step, start)):
        batch.advance(2)
        assert batch.find_failure() is None


def test_a_lazy_import_is_accepted():
    for batch in create_batches(compile_rule("self.x += math.sqrt(4)")):
        batch.advance(3)
        assert (batch.variables["x"] == 6).all()


def test_a_module_may_initialise_itself_inside_a_rule(monkeypatch, tmp_path):
    write_file("imported_in_rule.py", "import time\nSTARTED = time.time()\nRATE = 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    step = "from imported_in_rule import RATE\nself.x += RATE"
    create_batches(compile_rule(step))
    del sys.modules["imported_in_rule"]
    with pytest.raises(RuleError, match=r"time\.time would"):
        create_batches(compile_rule(step + "\ntime.time()"))
    del sys.modules["imported_in_rule"]


def test_concurrent_traces_are_checked_independently():
    barrier, first_finished = threading.Barrier(2, timeout=60), threading.Event()
    valid = compile_rule("synchronize()\nself.x += 1")
    invalid = compile_rule("synchronize()\nself.x += random.random() > 2")

    def trace_rule(namespace, wait):
        def synchronize():
            if not synchronized.is_set():
                synchronized.set()
                barrier.wait()
                wait()

        synchronized, namespace["synchronize"] = threading.Event(), synchronize
        return create_batches(namespace, compiled=False)

    with ThreadPoolExecutor(2) as pool:
        second = pool.submit(trace_rule, invalid, lambda: first_finished.wait(60))
        first = pool.submit(trace_rule, valid, lambda: None)
        first.add_done_callback(lambda _: first_finished.set())
        np.random.rand()  # This thread is not tracing.
        assert first.result()
        assert "Random.random would" in str(second.exception())
    assert gc.isenabled()
    assert "lacli" not in map(sys.monitoring.get_tool, range(6))


def test_a_debugger_sees_the_lines_of_a_checked_rule():
    line_numbers = []

    def record_line(frame, event, _):
        if frame.f_code.co_filename != "<rule>":
            return None
        line_numbers.extend([frame.f_lineno] * (event == "line"))
        return record_line

    namespace, previous = compile_rule("self.x += time.time() < 0"), sys.gettrace()
    sys.settrace(record_line)
    try:
        with pytest.raises(RuleError, match=r"time\.time would"):
            create_batches(namespace)
        assert sys.gettrace() is record_line
    finally:
        sys.settrace(previous)
    assert set(line_numbers) == {9, 10, 12}


def test_every_documented_name_can_be_imported():
    manual = (CHECKOUT / "docs/rule-language.md").read_text("utf-8")
    rows = re.findall(r"^\| (?:functions|statistics|making vectors|order|`for) .*", manual, re.M)
    names = set(re.findall(r"(?:`|` in | in )([a-z_]{2,})[`(]", "\n".join(rows)))
    assert {"abs", "rank", "repeat_while"} <= names
    for module in lanes, schemes:
        assert names | {"BOOL", "INT", "REAL", "Part", "Table", "require"} <= set(module.__all__)


def test_a_global_that_is_changed_between_runs_is_read_again():
    namespace = compile_rule("self.x += RATE")
    for namespace["RATE"] in 1, 2:
        for batch in create_batches(namespace):
            batch.advance(3)
            assert (batch.variables["x"] == 3 * namespace["RATE"]).all()


@pytest.mark.parametrize("read", ["np.loadtxt('rate.txt')", "Path('rate.txt').read_text()"])
def test_a_file_that_is_changed_between_runs_is_read_again(read):
    namespace = compile_rule("self.x += self.rate", f"self.rate = float({read})")
    namespace["Path"] = Path
    for rate in 1, 2.5:
        write_file("rate.txt", str(rate))
        for batch in create_batches(namespace):
            batch.advance(2)
            assert (batch.variables["x"] == 2 * rate).all()


def test_a_variable_has_its_final_type_even_if_no_trial_takes_the_branch():
    def start(model, origin):
        model.x = full(0, 1)

    def step(model):
        state = type(model)()
        state.flag, state.vector = False, 1
        for _ in when(model.x < 0):
            state.flag, state.vector = True, full(3, 2)
        model.x += state.vector.sum() * ~state.flag

    assert (run_on_engines(start, step, 1, origin=ORIGINS[:8])["x"] == 4).all()


def test_shifts_match_numpy():
    value, count = (a.ravel().astype(INT) for a in np.meshgrid([1, -5, 2**30], [0, 31, 32, 70, -1]))
    assert_same_bytes(evaluate(lambda a, b: a << b, value, count), value << count)
    assert_same_bytes(evaluate(lambda a, b: a >> b, value, count), value >> count)


def test_chance_is_exact_for_extreme_probabilities():
    def sample_chance(probability, draw, low_bits):
        rng = Random(full(0, 1, np.dtype(np.uint64)), 0)
        rng.draw_pair = lambda: (draw, low_bits)
        return rng.chance(probability)

    last, tiny = DRAW_RANGE - 1, 9e-10 * DRAW_RANGE**2  # of the 2⁶⁰ pairs of draws
    cases = [(1000, last, last, True), (np.inf, last, 0, True), (-1000, 0, 0, False)]
    cases += [(0, 0, 0, False), (9e-10, 1, 0, False)]
    cases += [(9e-10, 0, tiny - 2, True), (9e-10, 0, tiny + 2, False)]
    probability, draw, low_bits, expected = np.array(cases).T
    outcome = evaluate(sample_chance, probability.copy(), draw.astype(INT), low_bits.astype(INT))
    np.testing.assert_equal(outcome, expected)


def test_checks_in_user_code_cannot_be_suppressed():
    namespace = compile_rule("self.x += 1\nwith suppress_checks(True):\n    self.p[self.x]")
    for batch in create_batches(namespace):
        batch.advance(5)
        assert batch.find_failure().step == 3
