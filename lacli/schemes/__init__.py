"""The built-in learning schemes, and the API for writing a scheme."""

from lacli.components.observation import EnvironmentFeature, Observation
from lacli.components.parameters import Flag, Integer, Real, Vector
from lacli.components.registry import register
from lacli.components.reward_oracle import RewardOracle
from lacli.errors import ParameterError
from lacli.lanes import (
    BOOL,
    INT,
    REAL,
    Lanes,
    Part,
    Table,
    abs,
    beta_quantile,
    bincount,
    clip,
    cos,
    exp,
    floor,
    full,
    log,
    maximum,
    minimum,
    normal_cdf,
    positions,
    rank,
    repeat,
    repeat_while,
    require,
    sin,
    sqrt,
    stack,
    tanh,
    when,
    where,
    zeros,
)
from lacli.schemes.base import Learner
from lacli.schemes.chooser import Chooser
from lacli.schemes.continuous import ContinuousScheme
from lacli.schemes.estimates import (
    Estimates,
    Estimator,
    Leader,
    SampleMeanTable,
    WarmUpLearner,
    Windows,
)
from lacli.schemes.min_probability import check_min_probability
from lacli.schemes.multi_teacher import MultiTeacherScheme
from lacli.schemes.policies import Policy
from lacli.schemes.resolution import EvenlyDiscretized
from lacli.schemes.tree import ROOT, TreeCursor, TreeLearner
from lacli.schemes.weighted import Discretized, Scheme

__all__ = [
    "BOOL",
    "INT",
    "REAL",
    "ROOT",
    "Chooser",
    "ContinuousScheme",
    "Discretized",
    "EnvironmentFeature",
    "Estimates",
    "Estimator",
    "EvenlyDiscretized",
    "Flag",
    "Integer",
    "Lanes",
    "Leader",
    "Learner",
    "MultiTeacherScheme",
    "Observation",
    "ParameterError",
    "Part",
    "Policy",
    "Real",
    "RewardOracle",
    "SampleMeanTable",
    "Scheme",
    "Table",
    "TreeCursor",
    "TreeLearner",
    "Vector",
    "WarmUpLearner",
    "Windows",
    "abs",
    "beta_quantile",
    "bincount",
    "check_min_probability",
    "clip",
    "cos",
    "exp",
    "floor",
    "full",
    "log",
    "maximum",
    "minimum",
    "normal_cdf",
    "positions",
    "rank",
    "register",
    "repeat",
    "repeat_while",
    "require",
    "sin",
    "sqrt",
    "stack",
    "tanh",
    "when",
    "where",
    "zeros",
]
