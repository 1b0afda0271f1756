"""The onset of trouble that began before the window. An alert fires only after its rule's `for`, often much later."""

from collections.abc import Sequence
from statistics import median, quantiles

from .excursions import PAUSE_SECONDS, Excursion, Scan
from .trace import LEAD_SECONDS, MIN_QUIET_SAMPLES, Trace

LOOK_BACK_SECONDS = 10 * 3600
_STRAIGHT = 0.1
"""A ramp that bends by less than this share of its height began before the look back."""


def may_have_begun_earlier(scan: Scan, found: Excursion) -> bool:
    """Whether the window might hold only the trouble, and none of the level before it."""
    if not found.unusual:
        return scan.threshold is None
    if scan.gauge.shape == "ramp" or len(found.quiet) < MIN_QUIET_SAMPLES:
        return True
    level, usual = scan.trace.level(found.quiet), scan.trace.level(())
    if level is None or usual is None:
        return False
    rise = found.size / len(found.times)
    return level - usual > max(found.tolerance, rise)


def find_earlier_onset(scan: Scan, window_start: float, known_abnormal: bool) -> float | None:
    """Find, in a long look back, the first sample of the trouble that the window opens on.

    Load drifts through the day, so a slow change counts only where the series is already known to be abnormal.
    """
    opening_end = window_start + LEAD_SECONDS
    history = [time for time in scan.trace.values if time <= opening_end]
    opening = scan.trace.at(time for time in history if time >= window_start)
    if len(opening) < 2 or len(history) <= len(opening):
        return None
    if scan.threshold is not None:
        return _find_onset_reaching(scan.find_all(), window_start, opening_end)

    held = quantiles(opening, n=4, method="inclusive")[-1]
    knee, bend = _find_knee(scan.trace, history, held)
    is_ramp = scan.gauge.shape == "ramp"
    if is_ramp and bend < _STRAIGHT:
        return history[0]
    quiet = [time for time in history if knee - LEAD_SECONDS < time <= knee]
    level, tolerance = scan.trace.level(quiet), scan.trace.tolerance(scan.gauge, quiet)
    if level is None or tolerance is None:
        return None
    onset = _find_onset_reaching(scan.find_above(level, tolerance), window_start, opening_end)
    if onset is None or is_ramp or known_abnormal:
        return onset
    soon_after = scan.trace.at(time for time in history if onset <= time < onset + LEAD_SECONDS)
    is_sharp = median(soon_after) - level >= max(2 * tolerance, (held - level) / 2)
    return onset if is_sharp or scan.gauge.falls else None


def _find_onset_reaching(excursions: Sequence[Excursion], start: float, end: float) -> float | None:
    return next((one.times[0] for one in excursions if one.times[0] <= end and one.times[-1] >= start), None)


def _find_knee(trace: Trace, times: Sequence[float], held: float) -> tuple[float, float]:
    """Find the sample farthest below the straight line from the first sample to `held`, and its depth as a share.

    Each sample stands for the highest of its last minutes, so that a pause in the trouble is no knee.
    """
    first, last = times[0], times[-1]
    origin = median(trace.at(times[:MIN_QUIET_SAMPLES]))
    recent = max(1, int(PAUSE_SECONDS // trace.cadence))
    depths = {}
    for index, time in enumerate(times):
        line = origin + (held - origin) * (time - first) / (last - first)
        depths[time] = line - max(trace.at(times[max(0, index - recent + 1) : index + 1]))
    knee = max(depths, key=depths.__getitem__)
    return knee, depths[knee] / (held - origin) if held > origin else 1
