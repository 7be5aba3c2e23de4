"""Argument types that several commands share."""

import argparse
import math


def positive(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return number


def count(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return number


def seed(text: str) -> int:
    if not 0 <= (number := int(text)) < 2**32:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and {2**32 - 1}")
    return number


def feature(text: str) -> str:
    from gluepath.simulate.chance import FEATURES

    if text not in FEATURES:
        raise argparse.ArgumentTypeError(f"{text} is not one of {', '.join(FEATURES)}")
    return text
