"""Generated transcripts: diagnoses that mostly go right, with steps dropped, repeated, swapped and spoiled."""

from hypothesis import strategies as st

from . import steps as s

_OTHER_WINDOW = {"start": "2026-07-29T09:00:00Z", "end": "2026-07-29T09:30:00Z"}
_REFINE = {"required": True, "question": "Which statement was it?", "stopCondition": "A digest is named."}
_SCALE_OUT = {"reason": "At capacity.", "mitigations": [{"action": "Add.", "owner": "us", "kind": "backend_scale_out"}]}
_ROUNDS = (
    [*s.QUERIES, s.handoff(), s.packet()],
    [s.query(status="unexplained_empty"), s.acquisition_error(), s.handoff(), s.reserve()],
    [s.handoff(lifecycle="partial", gaps=["No traces."]), s.packet(status="inconclusive", humanHandoff=_SCALE_OUT)],
    [*s.QUERIES, s.handoff(), s.packet(evidenceRefinement=_REFINE), s.handoff(round=2), s.packet(), s.checkpoint()],
    [s.handoff(artifactRefs=["attachment:1", "/tmp/x"], acquisitionErrors=[s.AUTH_ERROR]), s.handoff(), s.reserve()],
)
_ENDS = ([s.reconciliation(), s.response(), s.review()], [s.abort()], [])
_SPOILED = (
    {"unknown": 1},
    {"timeWindow": _OTHER_WINDOW},
    {"scenario": "s2"},
    {"id": "shared"},
    {"meta": {"password": "hunter2", "nul": "\0", "big": 107505301260286111, "han": "订单"}},
    {"producer": {"model": "m"}, "usage": {"inputTokens": 7, "costUsd": 0.1}},
)

policies = st.sampled_from(
    [{}, {"rules": 1}, {"max_rounds": 1}, {"pseudo_ref_prefixes": ()}, {"waived": ("confirmation_unsupported",)}]
)


@st.composite
def one_run(draw, name):
    steps = [s.run(), s.route(), s.question(), *draw(st.sampled_from(_ROUNDS)), *draw(st.sampled_from(_ENDS))]
    if draw(st.booleans()):
        steps = [{**step, "id": f"step-{number}"} for number, step in enumerate(steps)]
    places = st.integers(0, len(steps) - 3)
    for change in draw(st.lists(st.sampled_from(["drop", "repeat", "swap", "spoil"]), max_size=2)):
        here = draw(places)
        if change == "drop":
            del steps[here]
        elif change == "repeat":
            steps.insert(draw(places), steps[here])
        elif change == "swap":
            steps[here : here + 2] = reversed(steps[here : here + 2])
        else:
            steps[here] = {**steps[here], **draw(st.sampled_from(_SPOILED))}
    return [{**step, "run": name} for step in steps]


@st.composite
def transcripts(draw):
    """Two runs, interleaved."""
    runs = [draw(one_run(name)) for name in ("a", "b/订单")]
    turns = draw(st.permutations([index for index, steps in enumerate(runs) for _ in steps]))
    return [runs[turn].pop(0) for turn in turns]
