"""Measuring a playbook's signal: which instance left its level, and when. All else is held to those samples."""

from dataclasses import dataclass, replace

from ..execution.names import host_of
from .excursions import Excursion
from .look_back import LOOK_BACK_SECONDS, find_earlier_onset, may_have_begun_earlier
from .measurements import Sighting, Symptom
from .signs import GaugeReading, read_capacity, read_gauge, sum_up_by_workload
from .study import Found, Notes, Study, Topic
from .templates import Target
from .trace import LEAD_SECONDS, Frame, Trace


@dataclass(frozen=True)
class Trouble:
    """The signal as it was measured."""

    study: Study
    symptom: Symptom
    excursion: Excursion
    found: Found

    @property
    def frame(self) -> Frame:
        """It opens before the onset, however early that was."""
        return self.found.frame

    @property
    def during(self) -> Frame:
        """Only the symptom's own samples."""
        return replace(self.frame, start=self.symptom.onset, end=self.symptom.end, baseline_seconds=0)

    def frame_from(self, start: float) -> Frame:
        """Give a frame with no baseline, from another start to the same end."""
        return replace(self.frame, baseline_seconds=0).starting_at(start)

    @property
    def target(self) -> Target:
        return self.study.target(self.symptom.name)


@dataclass(frozen=True)
class _Choice:
    """The instance whose excursion is the largest."""

    reading: GaugeReading
    trace: Trace
    excursion: Excursion
    name: str

    @property
    def sighting(self) -> Sighting:
        return self.reading.sight(self.name, self.trace, self.excursion)


def measure_symptom(study: Study, notes: Notes) -> Trouble | None:
    """Measure the signal, or note why it cannot be."""
    signal = study.playbook.signal
    target = study.target(study.instance) if study.instance else study.target()
    reading = _read_signal(study, target, study.window)
    if not reading or _may_be_missing(study, reading) or not (first := _choose(study, reading, study.since)):
        notes.gaps.append(f"{_explain_absence(study, reading)} That does not show that it was normal.")
        return None
    first = _add_capacity(study, first)
    earlier = None if study.wanted else _look_back(study, first)
    choice = _add_capacity(study, earlier) if earlier else first
    symptom = notes.measured.symptom = _make_symptom(study, choice, reading.found)
    notes.add_fact(symptom.state(signal), *symptom.sources)
    if not symptom.covers_window:
        notes.gaps.append(f"The {signal.title} was not measured all through the window.")
    if symptom.began_earlier:
        notes.gaps.append(f"The {signal.title} was abnormal as far back as it was read, so its onset is unknown.")
    return Trouble(study, symptom, choice.excursion, choice.reading.found)


def _read_signal(study: Study, target: Target, frame: Frame) -> GaugeReading | None:
    signal = sum_up_by_workload(study.playbook.signal) if study.playbook.is_by_workload else study.playbook.signal
    reading = read_gauge(study, _name_topic(study), signal, _narrow(study, target), frame)
    own = [trace for trace in reading.found.traces if _is_on_route(study, trace)] if reading else []
    return replace(reading, found=replace(reading.found, traces=own)) if reading and own else None


def _is_on_route(study: Study, trace: Trace) -> bool:
    """A provider that ignores a matcher must not make another instance stand for the one that was reported."""
    label = trace.labels.get(study.playbook.instance_label)
    return not (label and study.instance) or host_of(label) == host_of(study.instance)


def _name_topic(study: Study) -> Topic:
    signal = study.playbook.signal
    return Topic(signal.id, f"the {signal.title}", signal.unit)


def _narrow(study: Study, target: Target) -> Target:
    return replace(target, matchers=(*target.matchers, *study.route.signal_matchers))


def _may_be_missing(study: Study, reading: GaugeReading) -> bool:
    is_all_zero = not any(any(trace.values.values()) for trace in reading.found.traces)
    return study.playbook.signal.zero_may_be_missing and is_all_zero


def _explain_absence(study: Study, reading: GaugeReading | None) -> str:
    subject = f"The {study.playbook.signal.title}" + (f" of {study.instance}" if study.instance else "")
    if not reading:
        return f"{subject} was not measured."
    if _may_be_missing(study, reading):
        return f"{subject} was zero throughout, as it would also be if its metric were renamed."
    return f"{subject} has too few earlier samples to compare with."


def _choose(study: Study, reading: GaugeReading, since: float | None, like: Trace | None = None) -> _Choice | None:
    choices = [
        _Choice(reading, trace, excursion, _name_instance(study, trace))
        for trace in reading.found.traces
        if (like is None or trace.labels == like.labels) and (excursion := reading.scan(trace).find_reported(since))
    ]
    return max(choices, key=lambda choice: (choice.excursion.unusual, choice.excursion.size), default=None)


def _name_instance(study: Study, trace: Trace) -> str:
    return trace.labels.get(study.playbook.instance_label) or study.instance or study.playbook.component


def _look_back(study: Study, first: _Choice) -> _Choice | None:
    """Measure again from the onset, if the trouble began before the window or at its very start."""
    frame = first.reading.found.frame
    if not may_have_begun_earlier(first.reading.scan(first.trace), first.excursion):
        return None
    target = study.target(study.instance or first.name)
    history = replace(frame, baseline_seconds=0).starting_at(frame.start - LOOK_BACK_SECONDS)
    if not (reading := _read_signal(study, target, history)):
        return None
    trace = next((trace for trace in reading.found.traces if trace.labels == first.trace.labels), None)
    is_abnormal = first.excursion.unusual or first.sighting.is_near_capacity
    onset = find_earlier_onset(reading.scan(trace), frame.start, is_abnormal) if trace else None
    if onset is None or onset - LEAD_SECONDS >= frame.start:
        return None
    # A baseline would be no yardstick here: the level just before the onset is known.
    reading = _read_signal(study, target, replace(frame, baseline_seconds=0).starting_at(onset - LEAD_SECONDS))
    again = _choose(study, reading, onset, first.trace) if reading else None
    if not (again and again.excursion.unusual and again.excursion.times[-1] >= frame.start):
        return None
    over_before = study.since is not None and again.excursion.ended_before(study.since)
    return replace(again, excursion=replace(again.excursion, over_before=over_before, rivals=first.excursion.rivals))


def _add_capacity(study: Study, choice: _Choice) -> _Choice:
    reading = choice.reading
    target = _narrow(study, study.target(choice.name))
    capacity = reading.capacity or read_capacity(study, _name_topic(study), reading.gauge, target, reading.found.frame)
    return replace(choice, reading=replace(reading, capacity=capacity))


def _make_symptom(study: Study, choice: _Choice, in_window: Found) -> Symptom:
    excursion, window = choice.excursion, in_window.frame
    samples_needed = (window.end - window.start) // window.step
    return Symptom(
        **dict(choice.sighting),
        tolerance=excursion.tolerance,
        unusual=excursion.unusual,
        began_earlier=excursion.unusual and _opens_abnormal(choice),
        among=len({_name_instance(study, trace) for trace in in_window.traces}),
        rivals=excursion.rivals,
        over_before=excursion.over_before,
        began_later=excursion.began_later,
        ongoing=excursion.times[-1] + excursion.pause >= max(choice.trace.values),
        window_peak=max(max(trace.values.values()) for trace in in_window.traces),
        covers_window=in_window.whole and all(len(trace.values) >= samples_needed for trace in in_window.traces),
    )


def _opens_abnormal(choice: _Choice) -> bool:
    """Whether no level was seen before it. A ramp needs some minutes of one, to be told from steady growth."""
    frame, gauge, excursion = choice.reading.found.frame, choice.reading.gauge, choice.excursion
    if gauge.shape == "ramp" and gauge.threshold is None:
        return len(excursion.quiet) * frame.step < LEAD_SECONDS * 0.8
    return len(excursion.quiet) < 2 and excursion.times[0] < frame.start + 2 * frame.step
