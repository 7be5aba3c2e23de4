"""The queue, under any order of soles, clients and mishaps."""

import itertools
import time

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

pytest.importorskip("fastapi")

from gluepath.serve.codes import Status
from gluepath.serve.transit import MAX_SOLES, Offer, Passenger, Transit

WINDOW_MM = 1000
REQUESTS = st.integers(1, 4)


class Cell(RuleBasedStateMachine):
    """`belt` is what a person beside the belt knows: the soles that are owed a path, each with where it passed."""

    @initialize()
    def start(self):
        self.fates, self.unplanned, self.belt, self.at_mm = {}, [], [], 0
        self.sole_of, self.job_of, self.wanted, self.uncut = {}, {}, {}, []
        self.soles, self.jobs = itertools.count(1), itertools.count(1)
        self.transit = Transit(WINDOW_MM, 1e6, self.settle, self.unplanned.append)
        self.transit.advance(0)
        self.reset()

    def settle(self, job, fate, _request):
        assert self.fates.setdefault(job, fate) == fate

    @rule(mm=st.sampled_from([100, 400]))
    def sole_passes(self, mm):
        self.at_mm += mm
        self.transit.advance(self.at_mm)
        self.belt = [(sole, at_mm) for sole, at_mm in self.belt if self.at_mm - at_mm <= WINDOW_MM]
        self.uncut.append((next(self.soles), self.at_mm))
        self.owed += self.uncut[-1:] * self.vouched

    @precondition(lambda self: self.uncut)
    @rule()
    def sole_is_cut_out(self):
        sole, at_mm = self.uncut.pop(0)
        self.transit.add(Passenger(sole, 1, 0, at_mm))
        self.belt += [(sole, at_mm)] * ((sole, at_mm) in self.owed and self.at_mm - at_mm <= WINDOW_MM)

    @precondition(lambda self: self.unplanned)
    @rule(status=st.sampled_from([Status.DONE, Status.DONE, Status.RIM_UNSEEN]))
    def planning_ends(self, status):
        sole, job = self.unplanned.pop(0), next(self.jobs)
        self.sole_of[job] = sole.cutout
        self.transit.planned(sole, Offer(job, status, sole.recipe, None, (job,) * (status == Status.DONE)))

    @rule(request=REQUESTS, recipe=st.integers(0, 2))
    def trigger(self, request, recipe):
        new = self.transit.answer(request).status == Status.NOT_OPEN
        answer = self.transit.trigger(request, recipe, None)
        if new:
            self.wanted[request] = recipe
        assert self.transit.trigger(request, recipe, None) == answer

    @rule(back=st.integers(0, 1))
    def acknowledge(self, back):
        job = self.transit.answer(0).job
        self.transit.acknowledge(job - back)
        if job and not back:
            self.belt.pop(0)
            assert self.transit.acknowledge(job).status == Status.OK

    @rule(mishap=st.integers(0, 5))
    def lose_position(self, mishap):
        if not mishap:
            self.transit.void("of a mishap")
            self.belt, self.owed, self.vouched = [], [], False

    @precondition(lambda self: not self.vouched)
    @rule()
    def reset(self):
        self.transit.reset()
        self.belt, self.owed, self.vouched, self.job_of = [], [], True, {}

    @invariant()
    def only_the_first_sole_can_be_read_and_only_under_its_own_job(self):
        assert len(self.transit.waiting()) == len(self.belt)
        for job, sole in self.sole_of.items():
            if (answer := self.transit.answer_for_job(job)).offer:
                assert (sole, answer.offer.job) == (self.belt[0][0], job)
                assert job not in self.fates

    @invariant()
    def a_request_gets_one_job_with_the_recipe_it_asked_for(self):
        for request in range(1, 5):
            if offer := self.transit.answer(request).offer:
                assert self.job_of.setdefault(request, offer.job) == offer.job
                assert self.wanted[request] in (0, offer.recipe)

    @invariant()
    def every_job_is_queued_or_has_a_fate(self):
        assert {offer.job for offer, _ in self.transit.waiting() if offer} == self.sole_of.keys() - self.fates.keys()


TestCell = Cell.TestCase
TestCell.settings = settings(max_examples=100, stateful_step_count=60)


def ready(timeout_s=60):
    transit = Transit(WINDOW_MM, timeout_s, lambda *_: None, lambda _: None)
    assert transit.reset().status == Status.SCANNER_LOST
    transit.advance(0)
    assert transit.trigger(1, 0, None).status == Status.RESET_NEEDED
    transit.reset()
    return transit


def test_a_trigger_that_timed_out_does_not_take_a_later_sole():
    transit = ready(timeout_s=0.01)
    transit.trigger(1, 0, None)
    time.sleep(0.05)
    transit.add(sole := Passenger(None, 1, 0, 1))
    transit.planned(sole, Offer(7, Status.DONE, 1))
    assert transit.trigger(1, 0, None).status == Status.TIMED_OUT
    assert transit.trigger(2, 0, None).job == 7


def test_a_scrap_gives_its_place_to_the_sole_behind_it():
    transit = ready()
    transit.trigger(1, 0, None)
    scrap, sole = Passenger(None, 1, 0, 1), Passenger(None, 1, 0, 1)
    transit.add(scrap)
    transit.add(sole)
    transit.planned(sole, Offer(7, Status.DONE, 1))
    assert transit.answer(1).status == Status.BUSY
    transit.planned(scrap, None)
    assert transit.answer(1).job == 7


def test_the_queue_cannot_grow_without_end():
    transit = ready()
    for _ in range(MAX_SOLES + 1):
        transit.add(Passenger(None, 1, 0, 1))
    assert (transit.state, transit.waiting()) == (Status.RESET_NEEDED, [])
