"""What can be seen: by the cameras, past other objects, and in a driver's mirrors."""

from collections.abc import Callable

import numpy as np

from stsg.query.arrays.columns import ranges
from stsg.query.arrays.pairing import candidates
from stsg.query.arrays.pairs import Pairs
from stsg.query.arrays.paths import REACH_M, per_view
from stsg.query.arrays.view import View
from stsg.query.english import MY
from stsg.query.words.motion import is_road_user, is_vehicle
from stsg.query.words.registry import Function, predicate, relation
from stsg.scene.cameras import VISIBLE_SHARES, Camera, in_view
from stsg.scene.geometry import Array

_EYE_M = 1.5
_RAYS = 360
# Their boxes are mostly air.
_SEE_THROUGH = ("bicycle", "bicycle rack", "sign", "traffic light")
_HIDDEN = "{hidden,occluded,obscured,concealed}"
_PARTLY = "{partly,partially,half,slightly}"
_BLOCK = "to {block,obstruct,obscure}"

# Cameras


def _framed(view: View, camera: Camera | None) -> Array:
    assert camera is not None
    return np.append(in_view(view.scene, camera), np.zeros(view.scene.frame_count, dtype=bool))


def _camera(name: str, spellings: str) -> None:
    camera = f"{{{spellings}}} {{camera,cam}}"

    @predicate(
        f"{name} camera",
        says=f"in {{the,my,our}} {camera} {{,view,image}}, visible to the {camera}, "
        f"in {{view,the view,the field of view}} of the {camera}, "
        f"in the {{{spellings}}} {{view,image}}, in the cam {name}",
        needs=(f"{name} camera",),
    )
    def in_camera(view: View) -> Array:
        """A corner of its box is in that camera's picture, whether or not something hides it."""
        return _framed(view, view.scene.camera(name))


_camera("front", "front,forward,front facing,forward facing,front centre,front center")
_camera("back", "back,rear,rear facing,rear view,backup")
for _side in ("left", "right"):
    _camera(f"front {_side}", f"front {_side},{_side} front")
    _camera(f"back {_side}", f"back {_side},rear {_side},{_side} rear,{_side} back")
    _camera(_side, f"{_side},{_side} side,side {_side}")


@predicate(
    "on film",
    says="in any {camera,cameras,camera view,camera image}, in {a,some} camera, in {the,my,our} cameras, "
    "in {any,one} of the cameras, in view of {a,any,the} {camera,cameras}, on camera",
    needs=("cameras",),
)
def in_any_camera(view: View) -> Array:
    """It is in at least one camera's picture."""
    return np.any([_framed(view, camera) for camera in view.scene.rig], axis=0)


# Lines of sight


def _silhouettes(pairs: Pairs) -> tuple[Array, Array, Array, Array]:
    """The subject as the other sees it: the bearings of its right and left edges, and the slopes to its foot and
    top."""
    view, line_m = pairs.view, pairs.line_m
    half_m, axis = view.half_m[pairs.subject], view.box_axis[pairs.subject]
    corners_m = [line_m + sign * diagonal * axis for diagonal in (half_m, half_m.conj()) for sign in (1, -1)]
    spread_rad, range_m = np.angle(corners_m * line_m.conj()), np.maximum(np.abs(line_m), 0.1)
    height_m = np.nan_to_num(view.size_wlh_m[pairs.subject, 2], nan=_EYE_M)
    edges_rad = np.angle(line_m) + spread_rad.min(axis=0), np.angle(line_m) + spread_rad.max(axis=0)
    return *edges_rad, -_EYE_M / range_m, (height_m - _EYE_M) / range_m


def _share_in_sight(pairs: Pairs) -> Array:
    """How much of each subject the other sees past the rest. Each viewer's pairs must all be there."""
    right_rad, left_rad, foot, top = _silhouettes(pairs)
    by_range = np.argsort(np.abs(pairs.line_m))
    first, last = (np.round(edge_rad[by_range] * _RAYS / (2 * np.pi)).astype(int) for edge_rad in (right_rad, left_rad))
    owner, ray = ranges(first, last + 1)
    ray = np.unique(pairs.other, return_inverse=True)[1][by_range[owner]] * _RAYS + ray % _RAYS
    order = np.argsort(ray, kind="stable")
    pair, ray = by_range[owner[order]], ray[order]
    # Slopes are within ±10, so with each ray 100 above the last, one running maximum gives every ray's skyline.
    blocks = np.where(pairs.view.is_class(_SEE_THROUGH)[pairs.subject], -10, np.clip(top, -10, 10))
    skyline = np.append(-np.inf, np.maximum.accumulate(blocks[pair] + 100 * ray)[:-1]) - 100 * ray
    seen = np.clip((top[pair] - skyline) / np.maximum(top - foot, 1e-9)[pair], 0, 1)
    return np.bincount(pair, seen, len(top)) / np.bincount(pair, minlength=len(top))


def _from_ego(view: View, rows: Array) -> Pairs:
    return Pairs(view, rows, view.first_ego_row + view.frame[rows])


@per_view
def _unblocked(view: View) -> Array:
    """The share of each row that no other box hides from the ego."""
    return np.append(_share_in_sight(_from_ego(view, np.arange(view.first_ego_row))), np.ones(view.scene.frame_count))


@per_view
def _seen(view: View) -> Array:
    """The share of each row that the ego sees. Annotators saw walls and trees too, so their level comes first."""
    if (level := view.scene.visibility) is None:
        return _unblocked(view)
    level = np.append(level, np.full(view.scene.frame_count, -1))
    least, most = np.array(VISIBLE_SHARES)[level].T
    return np.where(level >= 0, np.clip(_unblocked(view), least, most - 1e-6), _unblocked(view))


@predicate(
    "hidden",
    says=f"{_HIDDEN} {{,from view,from sight,from me,from us,from my view}}, {{mostly,heavily,largely}} {_HIDDEN}, "
    "out of {,my,our} {sight,line of sight}, blocked from {,my} view",
)
def hidden(view: View, percent: float = 40) -> Array:
    """The ego sees under {percent}% of it: by nuScenes' visibility where that is given, and otherwise by lines of sight
    past the other boxes, from 1.5 m up. Walls and trees have no boxes."""
    return _seen(view) < percent / 100


@predicate("partly hidden", says=f"{_PARTLY} {_HIDDEN} {{,from view}}, {_PARTLY} blocked")
def partly_hidden(view: View, percent: float = 80) -> Array:
    """The ego sees under {percent}% of it."""
    return _seen(view) < percent / 100


@predicate("fully hidden", says=f"{{fully,completely,totally,entirely}} {_HIDDEN} {{,from view}}")
def fully_hidden(view: View, percent: float = 5) -> Array:
    """Other boxes leave under {percent}% of it in the ego's sight."""
    return _seen(view) < percent / 100


@predicate("in full view", says="in {full,plain,clear} {view,sight}, {fully,clearly,completely} visible, unoccluded")
def in_full_view(view: View) -> Array:
    """It is not even partly hidden."""
    return ~partly_hidden(view)


def _covered(pairs: Pairs, wanted: Array) -> Array:
    """How much of the subject the other alone hides from the ego."""
    view, share = pairs.view, np.zeros(len(wanted))
    range_m = np.abs(view.position_m)
    wanted = wanted & (range_m[pairs.other] < range_m[pairs.subject]) & ~view.is_class(_SEE_THROUGH)[pairs.other]
    wanted &= pairs.other < view.first_ego_row
    right, left, foot, top = _ego_silhouettes(view)[:, pairs.subject[wanted]]
    its_right, its_left, _, its_top = _ego_silhouettes(view)[:, pairs.other[wanted]]
    wrap_rad = np.round((right - its_right) / (2 * np.pi)) * 2 * np.pi
    across = (np.minimum(left, its_left + wrap_rad) - np.maximum(right, its_right + wrap_rad)) / (left - right + 1e-9)
    share[wanted] = np.clip(across, 0, 1) * np.clip((its_top - foot) / (top - foot + 1e-9), 0, 1)
    return share


@per_view
def _ego_silhouettes(view: View) -> Array:
    return np.array(_silhouettes(_from_ego(view, np.arange(len(view.frame)))))


@relation("hidden behind", says=f"{{,mostly,fully,completely}} {_HIDDEN} {{behind,by}}, hiding behind", only_by=hidden)
def hidden_behind(pairs: Pairs, percent: float = 30) -> Array:
    """It is hidden, and the other alone hides at least {percent}% of it from the ego."""
    return _covered(pairs, hidden(pairs.view)[pairs.subject]) >= percent / 100


@relation("partly hidden behind", says=f"{_PARTLY} {_HIDDEN} {{behind,by}}", only_by=partly_hidden)
def partly_hidden_behind(pairs: Pairs, percent: float = 15) -> Array:
    """It is partly hidden, and the other alone hides at least {percent}% of it from the ego."""
    return _covered(pairs, partly_hidden(pairs.view)[pairs.subject]) >= percent / 100


@relation(
    "hides",
    says=f"{_BLOCK} {{the,my,our,the ego 's,}} {{view,sight}} of, hiding, hides, hide, occluding, occludes, obscuring, "
    f"obscures",
    only_to=hidden,
)
def hides(pairs: Pairs) -> Array:
    """The other is hidden behind it."""
    return hidden_behind(pairs.swapped)


@predicate("blocks view", says=f"{_BLOCK} {{my,our,the,the ego 's}} {{view,line of sight}}")
def blocks_view(view: View, reach_m: float = REACH_M) -> Array:
    """A road user within {reach_m} m of the ego is hidden behind it."""
    holds = np.zeros(len(view.frame), dtype=bool)
    behind = np.flatnonzero(hidden(view) & is_road_user(view) & (np.abs(view.position_m) <= reach_m))
    for _, pairs in candidates(view, behind, np.flatnonzero(np.abs(view.position_m) <= reach_m)):
        holds[pairs.other[hidden_behind(pairs)]] = True
    return holds


@relation(
    "in line of sight",
    says=f"in the line of sight of, in {{,the,direct,clear}} line of sight {{,of}}, in {MY} line of sight, "
    "{within,in} {view,sight} of, within {view,sight}",
    reach_m=2 * REACH_M,
    implies="ego",
)
def in_line_of_sight(pairs: Pairs, percent: float = 40) -> Array:
    """The other, looking all round, sees at least {percent}% of it past the other boxes, up to 100 m away."""
    view, size = pairs.view, len(pairs.view.frame)
    holds, keys = _seen(view)[pairs.subject] >= percent / 100, pairs.other * size + pairs.subject
    asked = np.flatnonzero(pairs.other < view.first_ego_row)
    asked = asked[np.argsort(keys[asked])]
    holds[asked], viewers = False, np.unique(pairs.other[asked])
    # A few viewers at a time, each with all that is around it in one piece.
    step = max(1, 50_000 * view.scene.frame_count // size)
    for start in range(0, len(viewers), step):
        blocks = [each for _, each in candidates(view, viewers[start : start + step], np.arange(size), 2 * REACH_M)]
        around = Pairs(view, *(np.concatenate([getattr(b, role) for b in blocks]) for role in ("other", "subject")))
        seen = around.where(_share_in_sight(around) >= percent / 100)
        found = seen.other * size + seen.subject
        holds[asked[ranges(keys[asked].searchsorted(found), keys[asked].searchsorted(found, "right"))[1]]] = True
    return holds


@per_view
def _comes_out(view: View) -> Array:
    is_clear = view.tracks.steady(_unblocked(view) >= 0.8, 1.0)
    return view.tracks.becomes(~is_clear, is_clear) & view.rolling


@relation(
    "emerges from behind",
    says="to {emerge,come out,step out,walk out,run out,dart out,pop out,pull out,come,step} from behind, "
    "to {emerge,come out,step out,walk out,run out,dart out} from between, "
    "{appear,appears,appeared,appearing} from behind, to emerge",
    needs=("speed",),
    reach_m=15,
    under_way_s=1,
    only_by=_comes_out,
    only_to=is_vehicle,
)
def emerges_from_behind(pairs: Pairs, percent: float = 50, within_s: float = 2, gap_m: float = 10) -> Array:
    """It moves into the ego's full view, within {gap_m} m of another that hid {percent}% of it up to {within_s} s
    before."""
    view, tracks, subject = pairs.view, pairs.tracks, pairs.subject
    comes_out = _comes_out(view)[subject]
    was_behind = tracks.recently(_covered(pairs, tracks.soon(comes_out, within_s)) >= percent / 100, within_s)
    holds = comes_out & was_behind & is_vehicle(view)[pairs.other]
    found = pairs.where(holds)
    # It is its own motion across the line of sight that brings it out, more than the other's.
    sight = np.exp(-1j * np.angle(view.position_m[found.subject]))
    own_mps, its_mps = (np.abs((view.velocity_mps[rows] * sight).imag) for rows in (found.subject, found.other))
    holds[holds] = (found.gap_m <= gap_m) & (own_mps >= 0.5 + 2 * its_mps * view.rolling[found.other])
    return holds


# Mirrors


def _in_blind_spot(pairs: Pairs, aside_m: float, behind_m: float) -> Array:
    view, offset_m, clearance_m = pairs.view, pairs.offset_m, pairs.clearance_m
    is_alongside = (clearance_m.imag > 0) & (clearance_m.imag <= aside_m) & (clearance_m.real <= behind_m)
    return is_vehicle(view)[pairs.other] & is_alongside & (offset_m.real < 0)


def _blind_spot(name: str, spot: str) -> Callable[[Function], Function]:
    says = f"in the {spot} of, in {MY} {spot}, in {{the,a}} {spot}"
    return relation(name, says=says, reach_m=5, implies="ego", driving=True)


@_blind_spot("blind spot", "{blind spot,blindspot,blind spots}")
def blind_spot(pairs: Pairs, aside_m: float = 3, behind_m: float = 3) -> Array:
    """Within {aside_m} m of a vehicle's side, with its centre behind the vehicle's, up to {behind_m} m behind its
    tail."""
    return _in_blind_spot(pairs, aside_m, behind_m)


@_blind_spot("blind spot left", "left {,hand,side} {blind spot,blindspot}")
def left_blind_spot(pairs: Pairs) -> Array:
    """In the blind spot on the other's left."""
    return blind_spot(pairs) & (pairs.offset_m.imag > 0)


@_blind_spot("blind spot right", "right {,hand,side} {blind spot,blindspot}")
def right_blind_spot(pairs: Pairs) -> Array:
    """In the blind spot on the other's right."""
    return blind_spot(pairs) & (pairs.offset_m.imag < 0)
